//! The dates of a query, as stretches of the caller's calendar.

use anyhow::Result;
use chrono::{Datelike, Days, Months, NaiveDate, TimeDelta};

use super::{Expr, Op, Scope, TextField};
use crate::model::error::invalid;
use crate::model::time::{Time, count_and_unit};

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
        let now = scope.now();
        let today = now.today;
        let days = |first_day: NaiveDate, after: NaiveDate| {
            let (start, step, end) =
                (scope.midnight(first_day), scope.midnight(first_day.succ_opt()?), scope.midnight(after));
            (1..=9999).contains(&first_day.year()).then_some(Period {
                first_day,
                last_day: after.pred_opt()?,
                start,
                step,
                end,
            })
        };
        let day = |day: NaiveDate| days(day, day.succ_opt()?);
        let instant = |start: Time| {
            let after = Time(start.0.saturating_add(1));
            let date = today.checked_add_signed(TimeDelta::days(
                start.0.saturating_sub(scope.midnight(today).0).div_euclid(86_400_000_000_000),
            ))?;
            Some(Period { first_day: date, last_day: date, start, step: after, end: after })
        };
        let (monday, first, week, month) = (
            today - Days::new(today.weekday().num_days_from_monday().into()),
            today.with_day(1)?,
            Days::new(7),
            Months::new(1),
        );
        if let Some((count, unit)) = word.strip_prefix(['-', '+']).and_then(count_and_unit) {
            let back = word.starts_with('-');
            let signed = if back { -i64::from(count) } else { i64::from(count) };
            return match unit {
                "h" => instant(Time(now.time.0.checked_add(signed.checked_mul(3_600_000_000_000)?)?)),
                "d" => day(today.checked_add_signed(TimeDelta::try_days(signed)?)?),
                "w" => day(today.checked_add_signed(TimeDelta::try_weeks(signed)?)?),
                "m" if back => day(today.checked_sub_months(Months::new(count))?),
                "m" => day(today.checked_add_months(Months::new(count))?),
                _ => None,
            };
        }
        match word {
            "now" => instant(now.time),
            "today" => day(today),
            "yesterday" => day(today.pred_opt()?),
            "tomorrow" => day(today.succ_opt()?),
            "this_week" => days(monday, monday + week),
            "last_week" => days(monday - week, monday),
            "this_month" => days(first, first + month),
            "last_month" => days(first - month, first),
            _ => match Time::parse(word) {
                Some(time) => instant(time),
                None => day(NaiveDate::parse_from_str(word, "%Y-%m-%d").ok()?),
            },
        }
    }

    /// The instants that compare so with this period: from the first, up to the second.
    pub fn bounds(&self, op: Op) -> Result<(Time, Time)> {
        let (earliest, latest) = (Time(i64::MIN), Time(i64::MAX));
        Ok(match op {
            Op::Equal => (self.start, self.end),
            Op::Less => (earliest, self.start),
            Op::AtMost => (earliest, self.end),
            Op::Greater => (self.step, latest),
            Op::AtLeast => (self.start, latest),
            Op::Contains => return Err(invalid("a date cannot take ~", "compare it with =, < or >")),
        })
    }

    /// The same comparison for a field that holds a day. An unset field passes none.
    pub fn days(&self, field: TextField, op: Op) -> Result<Expr> {
        self.bounds(op)?;
        let test = |op, day: NaiveDate| Expr::Text(field.clone(), op, day.to_string());
        let set = Expr::Text(field.clone(), Op::Greater, String::new());
        Ok(match op {
            Op::Equal => Expr::all([test(Op::AtLeast, self.first_day), test(Op::AtMost, self.last_day)]),
            Op::AtMost => Expr::all([set, test(op, self.last_day)]),
            _ => Expr::all([set, test(op, self.first_day)]),
        })
    }
}
