//! Timing whole processes, interleaved so that a slow moment falls on all of them alike.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub const TD: &str = env!("CARGO_BIN_EXE_td");

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub millis: f64,
    pub megabytes: f64,
}

/// A git repository with its own HOME beside it.
#[derive(Clone)]
pub struct Place(pub PathBuf);

impl Place {
    pub fn new(top: &Path, name: &str) -> Place {
        let place = Place(top.join(name));
        std::fs::create_dir_all(&place.0).unwrap();
        std::fs::write(
            top.join(".gitconfig"),
            "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n",
        )
        .unwrap();
        place.run("git", &["init", "-q", "-b", "main"]);
        place.commit();
        place
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let path = format!(
            "{}:{}",
            Path::new(TD).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.0)
            .env_clear()
            .stdin(Stdio::null());
        command
            .env("PATH", path)
            .env("HOME", self.0.parent().unwrap())
            .env("TD_SESSION_ID", "bench")
            .env("TD_ANALYTICS", "false");
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self
            .command(program, args)
            .output()
            .unwrap_or_else(|error| panic!("{program}: {error}"));
        assert!(output.status.success(), "{program} {args:?}: {output:?}");
        String::from_utf8_lossy(&output.stdout).into()
    }

    pub fn td(&self, args: &[&str]) -> String {
        self.run(TD, args)
    }

    pub fn store_megabytes(&self) -> u64 {
        self.0.join(".td/local/td.db").metadata().unwrap().len() >> 20
    }

    /// A linked worktree on a new branch, in which no other part has left a claim.
    pub fn worktree(&self, name: &str) -> Place {
        let place = Place(self.0.with_file_name(name));
        self.run(
            "git",
            &[
                "worktree",
                "add",
                "-q",
                "-b",
                name,
                place.0.to_str().unwrap(),
            ],
        );
        place
    }

    pub fn commit(&self) {
        self.run("git", &["add", "-A"]);
        self.run("git", &["commit", "-q", "--allow-empty", "-m", "Bench"]);
    }
}

/// Runs a command that must succeed, and throws its output away.
#[expect(
    clippy::zombie_processes,
    reason = "wait4 reaps it, and gives its memory too"
)]
pub fn cost(mut command: Command) -> Cost {
    let began = Instant::now();
    let child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // SAFETY: rusage is plain data, which wait4 fills in.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        (status, usage)
    };
    let millis = began.elapsed().as_secs_f64() * 1000.0;
    assert_eq!(status, 0, "{command:?} failed");
    Cost {
        millis,
        megabytes: usage.ru_maxrss as f64 / 1024.0,
    }
}

/// Prepares one run, untimed, and returns the command to time. It gets the round's number.
pub type Case<'a> = Box<dyn FnMut(usize) -> Command + 'a>;

/// The median time and the peak memory of each case, after one round to warm up.
pub fn race(cases: &mut [Case], rounds: usize) -> Vec<Cost> {
    let mut runs = vec![Vec::new(); cases.len()];
    let mut order: Vec<_> = (0..cases.len()).collect();
    let mut rng = fastrand::Rng::with_seed(4);
    for round in 0..=rounds {
        rng.shuffle(&mut order);
        for &case in &order {
            let cost = cost(cases[case](round));
            runs[case].extend((round > 0).then_some(cost));
        }
    }
    let summary = |mut runs: Vec<Cost>| {
        runs.sort_by(|a, b| a.millis.total_cmp(&b.millis));
        Cost {
            millis: runs[runs.len() / 2].millis,
            megabytes: runs.iter().map(|run| run.megabytes).fold(0.0, f64::max),
        }
    };
    runs.into_iter().map(summary).collect()
}

/// The full path of an installed program, so that no timed run searches for it.
pub fn installed(program: &str) -> Option<String> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    folders
        .iter()
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
        .map(|path| path.display().to_string())
}
