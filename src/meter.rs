//! A progress bar on stderr. It appears only on a terminal, and only once the work has taken a while.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);

/// It clears its line when dropped.
pub struct Meter {
    what: &'static str,
    total: Option<u64>,
    began: Instant,
    done: Cell<u64>,
    bar: OnceCell<ProgressBar>,
}

impl Meter {
    /// `what` names the unit, as in "Reading tasks". With no total it is a counter.
    pub fn new(what: &'static str, total: Option<u64>) -> Meter {
        Meter {
            what,
            total,
            began: Instant::now(),
            done: Cell::new(0),
            bar: OnceCell::new(),
        }
    }

    pub fn step(&self) {
        self.done.set(self.done.get() + 1);
        if self.began.elapsed() > PATIENCE {
            self.bar
                .get_or_init(|| self.bar())
                .set_position(self.done.get());
        }
    }

    fn bar(&self) -> ProgressBar {
        let (bar, template) = match self.total {
            Some(total) => (
                ProgressBar::new(total),
                "{msg} {wide_bar} {human_pos}/{human_len}",
            ),
            None => (ProgressBar::no_length(), "{msg} {spinner} {human_pos}"),
        };
        let style = ProgressStyle::with_template(template).expect("a valid template");
        bar.with_style(style)
            .with_message(self.what)
            .with_finish(ProgressFinish::AndClear)
    }
}
