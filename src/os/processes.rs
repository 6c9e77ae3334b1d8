//! Processes, as Linux shows them in `/proc`.

use std::fs;
use std::io::Read;
use std::sync::OnceLock;

use super::{Process, Running};

struct Stat {
    name: String,
    zombie: bool,
    parent: u32,
    leader: u32,
    has_terminal: bool,
    started: u64,
}

fn stat(pid: impl std::fmt::Display) -> std::io::Result<Stat> {
    // The kernel gives the line in one read, where `fs::read` would probe its length with several.
    let mut line = [0; 1024];
    let length = fs::File::open(format!("/proc/{pid}/stat"))?.read(&mut line)?;
    let line = String::from_utf8_lossy(&line[..length]);
    let parse = || {
        let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').take(20).collect();
        Some(Stat {
            name: name.into(),
            zombie: matches!(*fields.first()?, "Z" | "X"),
            parent: fields.get(1)?.parse().ok()?,
            leader: fields.get(3)?.parse().ok()?,
            has_terminal: *fields.get(4)? != "0",
            started: fields.get(19)?.parse().ok()?,
        })
    };
    parse().ok_or(std::io::ErrorKind::InvalidData.into())
}

/// This boot and PID namespace, outside which a process id means nothing.
fn realm() -> Option<String> {
    static REALM: OnceLock<Option<String>> = OnceLock::new();
    let read = || {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        Some(format!(
            "{} {}",
            boot.trim(),
            fs::read_link("/proc/self/ns/pid").ok()?.display()
        ))
    };
    REALM.get_or_init(read).clone()
}

fn running(pid: u32) -> Option<Running> {
    let Stat {
        mut name,
        parent,
        started,
        ..
    } = stat(pid).ok()?;
    if ["node", "bun", "deno", "python", "MainThread"]
        .iter()
        .any(|interpreter| name.starts_with(interpreter))
    {
        let words = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let words = String::from_utf8_lossy(&words);
        if let Some(script) = words
            .split('\0')
            .skip(1)
            .find(|word| !word.is_empty() && !word.starts_with('-'))
        {
            name = script.rsplit('/').next().unwrap_or(script).into();
        }
    }
    Some(Running {
        process: Process {
            pid,
            started,
            realm: realm()?,
        },
        parent,
        name,
    })
}

/// The nearest ancestors of this process, the parent first.
pub fn ancestors() -> impl Iterator<Item = Running> {
    let mut next = std::os::unix::process::parent_id();
    std::iter::from_fn(move || running(next).inspect(|found| next = found.parent)).take(15)
}

/// Whether a process was started with this variable. False when its environment is hidden from us.
pub fn began_with(process: &Process, name: &str, value: &str) -> bool {
    has_variable(process.pid, name, value)
}

fn has_variable(pid: u32, name: &str, value: &str) -> bool {
    let wanted = format!("{name}={value}");
    fs::read(format!("/proc/{pid}/environ")).is_ok_and(|all| {
        all.split(|byte| *byte == 0)
            .any(|pair| pair == wanted.as_bytes())
    })
}

/// A name for the controlling terminal, and the process that leads it.
pub fn terminal() -> Option<(String, Option<Process>)> {
    let own = stat("self").ok().filter(|own| own.has_terminal)?;
    let leader = running(own.leader)?.process;
    Some((
        format!("{} {} {}", leader.pid, leader.started, leader.realm),
        Some(leader),
    ))
}

/// True only on proof. A process in another boot or namespace, or hidden from us, may be alive.
pub fn is_gone(process: &Process) -> bool {
    if realm().as_ref() != Some(&process.realm) {
        return false;
    }
    match stat(process.pid) {
        Ok(found) => found.zombie || found.started != process.started,
        Err(_) => {
            // SAFETY: signal 0 only asks whether the process exists.
            let answer = unsafe { libc::kill(process.pid as libc::pid_t, 0) };
            answer != 0 && std::io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
        }
    }
}

pub fn this_process() -> Option<Process> {
    running(std::process::id()).map(|found| found.process)
}

/// Kills every other process that was started with this variable, whichever group it has gone to.
pub fn kill_all_with(name: &str, value: &str) {
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = folders.filter_map(|folder| folder.file_name().to_str()?.parse::<u32>().ok());
    for pid in pids.filter(|pid| *pid != std::process::id() && has_variable(*pid, name, value)) {
        // SAFETY: kill takes no pointer.
        unsafe { libc::kill(pid as libc::pid_t, libc::SIGKILL) };
    }
}
