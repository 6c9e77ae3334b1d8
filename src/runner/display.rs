//! What a run shows on stderr: at a terminal a live line for each worker, and elsewhere a line for each change.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::model::task::Task;
use crate::view::text::{clip, line};

pub struct Display {
    bars: Option<MultiProgress>,
    notes: Mutex<HashSet<String>>,
}

/// One worker's line. It goes when it is dropped.
pub struct Line<'a> {
    display: &'a Display,
    name: String,
    title: String,
    bar: Option<ProgressBar>,
}

impl Display {
    pub fn new() -> Display {
        let bars = MultiProgress::new();
        Display {
            bars: (std::io::stderr().is_terminal() && !bars.is_hidden()).then_some(bars),
            notes: Mutex::default(),
        }
    }

    /// A line that stays. The work goes on even if nobody is left to read it.
    pub fn say(&self, text: &str) {
        let _ = match &self.bars {
            Some(bars) => bars.println(line(text)),
            None => writeln!(std::io::stderr(), "{}", line(text)),
        };
    }

    /// Each is said once.
    pub fn note(&self, text: &str) {
        if self
            .notes
            .lock()
            .is_ok_and(|mut notes| notes.insert(text.into()))
        {
            self.say(&format!("note: {text}"));
        }
    }

    pub fn line(&self, task: &Task) -> Line<'_> {
        let bar = self.bars.as_ref().map(|bars| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
                .expect("a valid template");
            let bar = ProgressBar::new_spinner()
                .with_style(style)
                .with_finish(ProgressFinish::AndClear);
            let bar = bars.add(bar);
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        });
        Line {
            display: self,
            name: task.name.clone(),
            title: clip(task.shown_title(), 60),
            bar,
        }
    }
}

impl Line<'_> {
    /// What the worker is doing now.
    pub fn show(&self, doing: &str) {
        let text = format!("{} {doing}: {}", self.name, self.title);
        match &self.bar {
            Some(bar) => {
                bar.reset_elapsed();
                bar.set_message(line(&text).into_owned());
            }
            None => self.display.say(&text),
        }
    }

    /// What has happened.
    pub fn say(&self, text: &str) {
        self.display.say(&format!("{} {text}", self.name));
    }
}
