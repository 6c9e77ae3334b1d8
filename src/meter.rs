//! A progress bar on stderr. It appears only on a terminal, and only once the work has taken a while.

use std::cell::{Cell, OnceCell};
use std::io::{self, Read};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);
/// Makes every bar appear at once, so that a test needs no long work.
const AT_ONCE: &str = "TD_TEST_BARS";

const OF_ITEMS: &str = "{msg} {wide_bar} {human_pos}/{human_len}";
const OF_BYTES: &str = "{msg} {wide_bar} {bytes}/{total_bytes}";

/// It clears its line when dropped.
pub struct Meter {
    what: &'static str,
    template: &'static str,
    total: u64,
    /// When the bar appears.
    due: Instant,
    done: Cell<u64>,
    bar: OnceCell<ProgressBar>,
}

impl Meter {
    /// `what` names the unit, as in "Reading tasks".
    pub fn new(what: &'static str, total: u64) -> Meter {
        Meter::begin(what, OF_ITEMS, total)
    }

    pub fn of_bytes(what: &'static str, total: u64) -> Meter {
        Meter::begin(what, OF_BYTES, total)
    }

    fn begin(what: &'static str, template: &'static str, total: u64) -> Meter {
        let is_hurried = std::env::var_os(AT_ONCE).is_some();
        let meter = Meter {
            what,
            template,
            total,
            due: Instant::now() + if is_hurried { Duration::ZERO } else { PATIENCE },
            done: Cell::new(0),
            bar: OnceCell::new(),
        };
        meter.reach(0);
        meter
    }

    pub fn step(&self) {
        self.advance(1);
    }

    pub fn advance(&self, more: u64) {
        self.reach(self.done.get() + more);
    }

    pub fn reach(&self, done: u64) {
        self.done.set(done);
        if Instant::now() >= self.due {
            let bar = self.bar.get_or_init(|| self.bar());
            bar.set_position(done.min(self.total));
        }
    }

    /// A reader that moves the bar by each byte that it gives.
    pub fn reading(&self, inner: impl Read) -> impl Read {
        Reading { meter: self, inner }
    }

    fn bar(&self) -> ProgressBar {
        let style = ProgressStyle::with_template(self.template).expect("a valid template");
        let bar = ProgressBar::new(self.total);
        bar.with_style(style)
            .with_message(self.what)
            .with_finish(ProgressFinish::AndClear)
    }
}

struct Reading<'a, R> {
    meter: &'a Meter,
    inner: R,
}

impl<R: Read> Read for Reading<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.meter.advance(count as u64);
        Ok(count)
    }
}
