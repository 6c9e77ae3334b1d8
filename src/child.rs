//! Running the user's command as if td were not between them, while keeping the end of its output.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::model::error::invalid;

const TAIL_BYTES: usize = 4096;
/// How long output is waited for after the command ends. A server that it left running never closes the pipes.
const LINGER: Duration = Duration::from_millis(300);

pub struct Finished {
    /// 128 plus the signal's number when a signal ended it, as in a shell.
    pub exit_code: i32,
    pub duration: Duration,
    /// The end of stdout and stderr together.
    pub tail: String,
}

#[derive(Default)]
struct Relay {
    tail: Mutex<(VecDeque<u8>, bool)>,
    /// How many streams are waiting for our own reader to take what they wrote.
    writing: AtomicUsize,
}

impl Relay {
    fn pass(&self, mut from: impl Read, mut to: impl Write) {
        let mut buffer = [0; 8192];
        loop {
            let count = match from.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => return,
                Ok(count) => count,
            };
            self.writing.fetch_add(1, Ordering::SeqCst);
            if let Ok(mut tail) = self.tail.lock() {
                tail.0.extend(&buffer[..count]);
                let excess = tail.0.len().saturating_sub(TAIL_BYTES);
                tail.0.drain(..excess);
                tail.1 |= excess > 0;
            }
            let passed = to.write_all(&buffer[..count]).and_then(|()| to.flush());
            self.writing.fetch_sub(1, Ordering::SeqCst);
            // Closing our end tells the command that its reader has gone.
            if passed.is_err() {
                return;
            }
        }
    }
}

/// With `keep_stdout_clear` the command's stdout goes to stderr.
pub fn run(words: &[String], folder: &Path, keep_stdout_clear: bool) -> Result<Finished> {
    let began = Instant::now();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| {
        invalid(
            format!("cannot run {:?}: {error}", words[0]),
            "check its name; for a shell line write `td run -- sh -c '…'`",
        )
    })?;
    crate::os::forward_signals(child.id());
    let relay = Arc::new(Relay::default());
    let stdout: Box<dyn Write + Send> =
        if keep_stdout_clear { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    let (out, err) = (child.stdout.take().expect("it is piped"), child.stderr.take().expect("it is piped"));
    let (first, second) = (Arc::clone(&relay), Arc::clone(&relay));
    let threads = [
        std::thread::spawn(move || first.pass(out, stdout)),
        std::thread::spawn(move || second.pass(err, io::stderr())),
    ];
    let status = child.wait()?;
    crate::os::forward_signals(0);
    let duration = began.elapsed();
    let mut waited = Duration::ZERO;
    while waited < LINGER && !threads.iter().all(std::thread::JoinHandle::is_finished) {
        let step = Duration::from_millis(1);
        std::thread::sleep(step);
        waited += if relay.writing.load(Ordering::SeqCst) == 0 { step } else { Duration::ZERO };
    }
    let (bytes, cut) = relay.tail.lock().map(|tail| (Vec::from(tail.0.clone()), tail.1)).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    // Half a line could be half a secret, which no pattern would recognise.
    let tail = if cut {
        format!("…\n{}", text.split_once('\n').or(text.split_once(' ')).map_or("", |(_, rest)| rest))
    } else {
        text.into()
    };
    Ok(Finished { exit_code: crate::os::exit_code(status), duration, tail })
}
