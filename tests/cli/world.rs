//! A temporary folder with its own HOME, in which tests run the real binary and real git.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

#[path = "../../src/model/property.rs"]
pub mod property;

pub const TD: &str = env!("CARGO_BIN_EXE_td");

/// One caller in one folder. Clones share the temporary folder.
#[derive(Clone)]
pub struct World {
    temp: Arc<TempDir>,
    pub dir: PathBuf,
    env: Vec<(String, Option<String>)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(output: std::process::Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        Ran {
            code: output.status.code(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Ran {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("not one JSON value ({error}): {self:#?}"))
    }
}

impl World {
    /// An empty folder outside any repository, with `alice` as the caller.
    pub fn bare_folder() -> World {
        let temp = Arc::new(TempDir::new().unwrap());
        let dir = temp.path().canonicalize().unwrap().join("project");
        fs::create_dir(&dir).unwrap();
        fs::create_dir(temp.path().join("home")).unwrap();
        let settings = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n";
        fs::write(temp.path().join("home/.gitconfig"), settings).unwrap();
        World {
            temp,
            dir,
            env: Vec::new(),
        }
        .as_agent("alice")
    }

    /// A git repository with one commit and no store.
    pub fn new() -> World {
        let world = World::bare_folder();
        world.git(&["init", "-q"]);
        world.write("README.md", "A project\n");
        world.commit("Begin");
        world
    }

    /// A path beside the project.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.temp.path().canonicalize().unwrap().join(name)
    }

    pub fn as_agent(&self, name: &str) -> World {
        self.with("TD_SESSION_ID", name)
    }

    /// This caller, and another in the same folder.
    pub fn and_agent(self, name: &str) -> (World, World) {
        let other = self.as_agent(name);
        (self, other)
    }

    pub fn with(&self, name: &str, value: &str) -> World {
        let mut world = self.clone();
        world.env.push((name.into(), Some(value.into())));
        world
    }

    pub fn without(&self, name: &str) -> World {
        let mut world = self.clone();
        world.env.push((name.into(), None));
        world
    }

    pub fn at(&self, dir: impl AsRef<Path>) -> World {
        World {
            dir: self.dir.join(dir),
            ..self.clone()
        }
    }

    /// A new linked worktree on a new branch.
    pub fn worktree(&self, name: &str) -> World {
        let path = self.outside(name);
        self.git(&["worktree", "add", "-q", "-b", name, path.to_str().unwrap()]);
        self.at(path)
    }

    /// Any program, with a clean environment in which `td` is the one under test.
    pub fn command(&self, program: &str) -> Command {
        let path = format!(
            "{}:{}",
            Path::new(TD).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.dir)
            .stdin(Stdio::null());
        command
            .env("PATH", path)
            .env("HOME", self.outside("home"))
            .env("TZ", "UTC");
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.outside(""));
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(TD).args(args).output().unwrap())
    }

    /// Starts td with a pipe on each of its streams.
    pub fn spawn(&self, args: &[&str]) -> Child {
        let mut command = self.command(TD);
        command
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    pub fn piped(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.spawn(args);
        // td may refuse the input before reading all of it.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        Ran::of(child.wait_with_output().unwrap())
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn td(&self, args: &[&str]) -> String {
        self.run(args).ok().out
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[&["--json"], args].concat()).ok().json()
    }

    /// `code: message; hint` of a command that must fail.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> String {
        let ran = self.run(&[&["--json"], args].concat());
        assert_eq!(ran.code, Some(1), "{args:?}: {ran:#?}");
        let error = &ran.json()["error"];
        let part = |key: &str| {
            error[key]
                .as_str()
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| panic!("no {key}: {ran:#?}"))
        };
        format!("{}: {}; {}", part("code"), part("message"), part("hint"))
    }

    /// Creates a task, and returns its id.
    #[track_caller]
    pub fn create(&self, title: &str, flags: &[&str]) -> String {
        self.json(&[&["create", title], flags].concat())["id"]
            .as_str()
            .unwrap()
            .into()
    }

    #[track_caller]
    pub fn show(&self, id: &str) -> Value {
        self.json(&["show", id])
    }

    /// The ids in a command's JSON list of tasks.
    #[track_caller]
    pub fn ids(&self, args: &[&str]) -> Vec<String> {
        column(&self.json(args), "id")
    }

    pub fn sh(&self, script: &str) -> Ran {
        Ran::of(self.command("sh").args(["-ec", script]).output().unwrap())
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(self.command("git").args(args).output().unwrap())
            .ok()
            .out
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.dir.join(path).symlink_metadata().is_ok()
    }

    pub fn store_path(&self) -> PathBuf {
        self.dir.join(".td/local/td.db")
    }

    pub fn db(&self) -> rusqlite::Connection {
        rusqlite::Connection::open_with_flags(
            self.store_path(),
            rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE,
        )
        .unwrap()
    }

    pub fn event_count(&self) -> i64 {
        self.db()
            .query_row("SELECT count(*) FROM events", [], |row| row.get(0))
            .unwrap()
    }

    /// Asserts that the file is sound and that its tables are what the log gives.
    #[track_caller]
    pub fn assert_sound(&self) {
        let checkup = self.json(&["doctor", "--rebuild"]);
        assert_eq!(
            (&checkup["ok"], &checkup["rebuilt"]),
            (&true.into(), &Value::Array(Vec::new())),
            "{checkup}"
        );
    }
}

/// One text key of each object in a JSON array.
#[track_caller]
pub fn column(list: &Value, key: &str) -> Vec<String> {
    let items = list
        .as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"));
    items
        .iter()
        .map(|item| {
            item[key]
                .as_str()
                .unwrap_or_else(|| panic!("no {key} in {item}"))
                .into()
        })
        .collect()
}

/// The folder of outside test data, for the tests that are ignored without it.
pub fn shared(path: &str) -> PathBuf {
    Path::new(&std::env::var("TD_TEST_SHARED").expect("TD_TEST_SHARED names the shared folder"))
        .join(path)
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &[&str]) {
    for part in unwanted {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
    }
}

#[cfg(target_os = "linux")]
impl World {
    /// Runs td on a pseudo-terminal of 80 columns at which nobody types. All its output is in `out`.
    pub fn on_terminal(&self, args: &[&str]) -> Ran {
        use std::io::Read;
        use std::os::fd::FromRawFd;
        use std::ptr::{null, null_mut};

        let (mut ours, mut theirs) = (0, 0);
        let size = libc::winsize {
            ws_row: 24,
            ws_col: 80,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        // SAFETY: openpty fills in two descriptors, which the files then own.
        let (mut ours, theirs) = unsafe {
            assert_eq!(
                libc::openpty(&mut ours, &mut theirs, null_mut(), null(), &size),
                0
            );
            for descriptor in [ours, theirs] {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            (fs::File::from_raw_fd(ours), fs::File::from_raw_fd(theirs))
        };
        let end = || theirs.try_clone().unwrap();
        let mut child = self
            .command(TD)
            .args(args)
            .stdin(end())
            .stdout(end())
            .stderr(end())
            .spawn()
            .unwrap();
        let reader = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            // A terminal reports its far end's closing as an error.
            let _ = ours.read_to_end(&mut bytes);
            bytes
        });
        let code = child.wait().unwrap().code();
        drop(theirs);
        Ran {
            code,
            out: String::from_utf8(reader.join().unwrap()).unwrap(),
            err: String::new(),
        }
    }
}
