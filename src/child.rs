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
use crate::os;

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

/// The last `TAIL_BYTES` of the output.
#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    was_cut: bool,
}

impl Tail {
    fn push(&mut self, more: &[u8]) {
        self.bytes.extend(more);
        let excess = self.bytes.len().saturating_sub(TAIL_BYTES);
        self.bytes.drain(..excess);
        self.was_cut |= excess > 0;
    }

    fn text(&self) -> String {
        let bytes = Vec::from(self.bytes.clone());
        let text = String::from_utf8_lossy(&bytes);
        if !self.was_cut {
            return text.into();
        }
        // Half a line could be half a secret, which no pattern would recognise.
        let whole = text
            .split_once('\n')
            .or(text.split_once(' '))
            .map_or("", |(_, rest)| rest);
        format!("…\n{whole}")
    }
}

#[derive(Default)]
struct Relay {
    tail: Mutex<Tail>,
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
                tail.push(&buffer[..count]);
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
    command
        .args(&words[1..])
        .current_dir(folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| {
        invalid(
            format!("cannot run {:?}: {error}", words[0]),
            "check its name; for a shell line write `td run -- sh -c '…'`",
        )
    })?;
    os::forward_signals(child.id());
    let relay = Arc::new(Relay::default());
    let stdout: Box<dyn Write + Send> = if keep_stdout_clear {
        Box::new(io::stderr())
    } else {
        Box::new(io::stdout())
    };
    let out = child.stdout.take().expect("it is piped");
    let err = child.stderr.take().expect("it is piped");
    let out_relay = Arc::clone(&relay);
    let err_relay = Arc::clone(&relay);
    let threads = [
        std::thread::spawn(move || out_relay.pass(out, stdout)),
        std::thread::spawn(move || err_relay.pass(err, io::stderr())),
    ];
    let status = child.wait()?;
    os::forward_signals(0);
    let duration = began.elapsed();
    let mut waited = Duration::ZERO;
    while waited < LINGER && !threads.iter().all(std::thread::JoinHandle::is_finished) {
        let step = Duration::from_millis(1);
        std::thread::sleep(step);
        // Time spent waiting for a slow reader of our own output does not count.
        if relay.writing.load(Ordering::SeqCst) == 0 {
            waited += step;
        }
    }
    let tail = relay
        .tail
        .lock()
        .map(|tail| tail.text())
        .unwrap_or_default();
    Ok(Finished {
        exit_code: os::exit_code(status),
        duration,
        tail,
    })
}
