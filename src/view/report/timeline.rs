//! Where the timeline's bars and marks go: a lane for each session, on one scale of time.

use chrono::Local;
use serde_json::{Value, json};

use crate::api::reports::report::Timeline;
use crate::model::ids::TaskId;
use crate::model::moment::{Moment, Trait};
use crate::model::time::{Time, span};
use crate::view::columns::fit;
use crate::view::text::{line, minute};

const MOST_PER_LANE: usize = 200;
const LEFT: f64 = 210.0;
const WIDTH: f64 = 690.0;
const LANE_HEIGHT: usize = 28;

fn what(mark: &Moment) -> &'static str {
    match mark {
        _ if mark.is(Trait::Handoff) && mark.is(Trait::Interruption) => "automatic handoff",
        _ if mark.is(Trait::Handoff) => "handoff",
        _ if mark.is(Trait::Approval) => "approve",
        _ if mark.is(Trait::Rejection) => "reject",
        _ if mark.is(Trait::Step) => "pushed step",
        _ => "takeover",
    }
}

pub fn draw(timeline: &Timeline) -> Value {
    let lanes = &timeline.lanes.shown;
    let name_of = |task: TaskId| timeline.names[&task].as_str();
    let times = || lanes.iter().flat_map(|lane| lane.times());
    let start = times().min().unwrap_or_default();
    let end = times().max().unwrap_or_default();
    // Four seconds at least, so that no two ticks read the same.
    let length = end.0.saturating_sub(start.0).max(4_000_000_000);
    let x =
        |time: Time| (LEFT + WIDTH * time.0.saturating_sub(start.0) as f64 / length as f64) as i64;
    let format = match end.seconds_since(start) {
        ..3600 => "%H:%M:%S",
        3600..432_000 => "%b %-d %H:%M",
        _ => "%Y-%m-%d",
    };
    let ticks = (0..=4).map(|quarter| {
        let at = Time(start.0.saturating_add(length / 4 * quarter));
        json!({ "x": x(at), "label": at.utc().with_timezone(&Local).format(format).to_string() })
    });
    let mut left_out = 0;
    let mut rows = Vec::new();
    for (place, lane) in lanes.iter().enumerate() {
        let mut spells = Vec::from_iter(&lane.spells);
        let mut marks = Vec::from_iter(&lane.marks);
        spells.sort_by_key(|spell| (spell.to, spell.from));
        marks.sort_by_key(|(_, mark)| mark.at);
        left_out +=
            spells.len().saturating_sub(MOST_PER_LANE) + marks.len().saturating_sub(MOST_PER_LANE);
        let bars = spells.iter().rev().take(MOST_PER_LANE).map(|spell| {
            let took = span(spell.to.seconds_since(spell.from));
            let tip = format!("{}: {took} from {}", name_of(spell.task), minute(spell.from));
            let width = (x(spell.to) - x(spell.from)).max(3);
            json!({ "x": x(spell.from), "width": width, "tip": line(&tip), "task": fit(name_of(spell.task), 10) })
        });
        let marks = marks.iter().rev().take(MOST_PER_LANE).map(|(task, mark)| {
            let tip = format!("{}: {} at {}", name_of(*task), what(mark), minute(mark.at));
            json!({
                "x": x(mark.at),
                "interruption": mark.is(Trait::Interruption),
                "verdict": mark.is_verdict(),
                "tip": line(&tip),
            })
        });
        rows.push(json!({
            "y": 40 + place * LANE_HEIGHT,
            "agent": fit(&lane.agent, 14),
            "session": fit(&lane.session, 11),
            "overlaps": spells.windows(2).any(|pair| pair[1].from < pair[0].to),
            "bars": bars.collect::<Value>(),
            "marks": marks.collect::<Value>(),
        }));
    }
    json!({
        "total": timeline.lanes.total,
        "left_out": left_out,
        "height": 30 + rows.len() * LANE_HEIGHT,
        "ticks": ticks.collect::<Value>(),
        "rows": rows,
    })
}
