//! Days, weeks and months in the local time zone. Each is known by its first day.

use std::ops::Range;

use chrono::{Datelike, Days, Local, NaiveDate};

use super::stats::By;
use crate::engine::Reader;
use crate::model::time::Time;
use crate::query::Scope;

/// A longer gap between two periods with work is not filled in, since one wrong clock would make thousands.
const LONGEST_GAP_DAYS: i64 = 366;

/// Finds the period of each time. It asks the time zone only when the day changes.
pub struct Calendar {
    by: By,
    last_day: Range<Time>,
    last_period: NaiveDate,
}

impl Calendar {
    pub fn new(by: By) -> Calendar {
        Calendar {
            by,
            last_day: Range::default(),
            last_period: NaiveDate::default(),
        }
    }

    pub fn period_of(&mut self, r: &Reader, time: Time) -> NaiveDate {
        if !self.last_day.contains(&time) {
            let day = day_of(time);
            self.last_day = time..end_of(r, day).unwrap_or(time);
            self.last_period = period(self.by, day);
        }
        self.last_period
    }
}

/// Cuts a stretch of time at each midnight.
pub fn days_of(r: &Reader, mut rest: Range<Time>) -> impl Iterator<Item = Range<Time>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let until = end_of(r, day_of(rest.start))
            .filter(|midnight| *midnight > rest.start)
            .map_or(rest.end, |midnight| midnight.min(rest.end));
        Some(std::mem::replace(&mut rest.start, until)..until)
    })
}

/// The periods from each of `starts` until the next, some of them more than once.
pub fn between(by: By, starts: &[NaiveDate]) -> Vec<NaiveDate> {
    starts
        .windows(2)
        .filter(|pair| (pair[1] - pair[0]).num_days() <= LONGEST_GAP_DAYS)
        .flat_map(|pair| pair[0].iter_days().take_while(|day| *day < pair[1]))
        .map(|day| period(by, day))
        .collect()
}

fn day_of(time: Time) -> NaiveDate {
    time.utc().with_timezone(&Local).date_naive()
}

fn end_of(r: &Reader, day: NaiveDate) -> Option<Time> {
    day.succ_opt().map(|next| r.midnight(next))
}

fn period(by: By, day: NaiveDate) -> NaiveDate {
    let back = match by {
        By::Week => day.weekday().num_days_from_monday(),
        By::Month => day.day0(),
        By::Day | By::Epic | By::Agent => 0,
    };
    day - Days::new(back.into())
}
