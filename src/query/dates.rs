//! The dates of a query, as stretches of the caller's calendar.

use anyhow::Result;
use chrono::{Datelike, Days, Months, NaiveDate, TimeDelta};

use super::{Expr, Op, Scope, TextField};
use crate::model::error::invalid;
use crate::model::time::{Time, count_and_unit};

const NANOS_IN_HOUR: i64 = 3_600_000_000_000;

/// A day, a week, a month or an instant. `=` asks for all of it; `<` and `>` compare with its first day.
pub struct Period {
    first_day: NaiveDate,
    last_day: NaiveDate,
    start: Time,
    /// Where its first day ends.
    step: Time,
    end: Time,
}

impl Period {
    pub fn parse(typed: &str, scope: &dyn Scope) -> Result<Period> {
        Period::read(&typed.to_lowercase(), scope).ok_or_else(|| {
            invalid(
                format!("{typed:?} is not a date"),
                "use YYYY-MM-DD, today, yesterday, this_week, last_week, this_month, last_month, \
                 or -12h, -7d, +3w, -1m",
            )
        })
    }

    fn read(word: &str, scope: &dyn Scope) -> Option<Period> {
        if let Some((count, unit)) = word.strip_prefix(['-', '+']).and_then(count_and_unit) {
            return Period::relative(word.starts_with('-'), count, unit, scope);
        }
        let now = scope.now();
        let today = now.today;
        let monday = today - Days::new(today.weekday().num_days_from_monday().into());
        let first_of_month = today.with_day(1)?;
        let week = Days::new(7);
        let month = Months::new(1);
        match word {
            "now" => Period::instant(now.time, scope),
            "today" => Period::day(today, scope),
            "yesterday" => Period::day(today.pred_opt()?, scope),
            "tomorrow" => Period::day(today.succ_opt()?, scope),
            "this_week" => Period::between(monday, monday + week, scope),
            "last_week" => Period::between(monday - week, monday, scope),
            "this_month" => Period::between(first_of_month, first_of_month + month, scope),
            "last_month" => Period::between(first_of_month - month, first_of_month, scope),
            _ => match Time::parse(word) {
                Some(time) => Period::instant(time, scope),
                None => Period::day(NaiveDate::parse_from_str(word, "%Y-%m-%d").ok()?, scope),
            },
        }
    }

    /// Such as `-12h` or `+3w`. Hours give an instant, and the other units a day.
    fn relative(is_past: bool, count: u32, unit: &str, scope: &dyn Scope) -> Option<Period> {
        let now = scope.now();
        let signed = if is_past {
            -i64::from(count)
        } else {
            i64::from(count)
        };
        let day = match unit {
            "h" => {
                let time = Time(now.time.0.checked_add(signed.checked_mul(NANOS_IN_HOUR)?)?);
                return Period::instant(time, scope);
            }
            "d" => now.today.checked_add_signed(TimeDelta::try_days(signed)?)?,
            "w" => now
                .today
                .checked_add_signed(TimeDelta::try_weeks(signed)?)?,
            "m" if is_past => now.today.checked_sub_months(Months::new(count))?,
            "m" => now.today.checked_add_months(Months::new(count))?,
            _ => return None,
        };
        Period::day(day, scope)
    }

    /// The days from `first_day` up to, but without, `after`.
    fn between(first_day: NaiveDate, after: NaiveDate, scope: &dyn Scope) -> Option<Period> {
        if !(1..=9999).contains(&first_day.year()) {
            return None;
        }
        Some(Period {
            first_day,
            last_day: after.pred_opt()?,
            start: scope.midnight(first_day),
            step: scope.midnight(first_day.succ_opt()?),
            end: scope.midnight(after),
        })
    }

    fn day(day: NaiveDate, scope: &dyn Scope) -> Option<Period> {
        Period::between(day, day.succ_opt()?, scope)
    }

    fn instant(start: Time, scope: &dyn Scope) -> Option<Period> {
        let today = scope.now().today;
        let days_ahead = start
            .0
            .saturating_sub(scope.midnight(today).0)
            .div_euclid(24 * NANOS_IN_HOUR);
        let date = today.checked_add_signed(TimeDelta::days(days_ahead))?;
        let after = Time(start.0.saturating_add(1));
        Some(Period {
            first_day: date,
            last_day: date,
            start,
            step: after,
            end: after,
        })
    }

    /// The instants that compare so with this period: from the first, up to the second.
    pub fn bounds(&self, op: Op) -> Result<(Time, Time)> {
        let earliest = Time(i64::MIN);
        let latest = Time(i64::MAX);
        Ok(match op {
            Op::Equal => (self.start, self.end),
            Op::Less => (earliest, self.start),
            Op::AtMost => (earliest, self.end),
            Op::Greater => (self.step, latest),
            Op::AtLeast => (self.start, latest),
            Op::Contains => {
                return Err(invalid("a date cannot take ~", "compare it with =, < or >"));
            }
        })
    }

    /// The same comparison for a field that holds a day. An unset field passes none.
    pub fn days(&self, field: TextField, op: Op) -> Result<Expr> {
        self.bounds(op)?;
        let test = |op, day: NaiveDate| Expr::Text(field.clone(), op, day.to_string());
        let set = Expr::Text(field.clone(), Op::Greater, String::new());
        Ok(match op {
            Op::Equal => Expr::all([
                test(Op::AtLeast, self.first_day),
                test(Op::AtMost, self.last_day),
            ]),
            Op::AtMost => Expr::all([set, test(op, self.last_day)]),
            _ => Expr::all([set, test(op, self.first_day)]),
        })
    }
}
