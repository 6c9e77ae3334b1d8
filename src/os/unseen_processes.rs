//! Without `/proc`, callers are told apart by their environment and terminal, and none is known to be gone.

use super::{Process, Running};

pub fn ancestors() -> impl Iterator<Item = Running> {
    std::iter::empty()
}

pub fn terminal() -> Option<(String, Option<Process>)> {
    // SAFETY: getsid takes no pointer and changes nothing.
    #[cfg(unix)]
    return std::fs::File::open("/dev/tty")
        .ok()
        .map(|_| (unsafe { libc::getsid(0) }.to_string(), None));
    #[cfg(not(unix))]
    return std::env::var("WT_SESSION").ok().map(|id| (id, None));
}

pub fn began_with(_: &Process, _: &str, _: &str) -> bool {
    false
}

pub fn is_gone(_: &Process) -> bool {
    false
}

pub fn this_process() -> Option<Process> {
    None
}

pub fn kill_all_with(_name: &str, _value: &str) {}
