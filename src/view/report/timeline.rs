//! Where the timeline's bars and marks go: a lane for each session, on one scale of time.

use chrono::Local;
use serde_json::{Value, json};

use super::{Tasks, name_of};
use crate::api::reports::report::{Findings, Lane};
use crate::model::entry::{EntryKind, Transition};
use crate::model::time::{Time, span};
use crate::view::columns::fit;
use crate::view::text::{line, minute};

const MOST_LANES: usize = 25;
const MOST_PER_LANE: usize = 200;
const LEFT: f64 = 210.0;
const WIDTH: f64 = 690.0;
const LANE_HEIGHT: usize = 28;

fn times(lane: &Lane) -> impl Iterator<Item = Time> {
    lane.spells
        .iter()
        .flat_map(|spell| [spell.from, spell.to])
        .chain(lane.marks.iter().map(|mark| mark.at))
}

pub fn draw(found: &Findings, tasks: &Tasks) -> Value {
    let first = |lane: &Lane| times(lane).min();
    let last = |lane: &Lane| times(lane).max();
    let mut lanes: Vec<&Lane> = found
        .lanes
        .values()
        .filter(|lane| times(lane).next().is_some())
        .collect();
    let total = lanes.len();
    lanes.sort_by_cached_key(|lane| (last(lane), lane.session.clone()));
    lanes.drain(..lanes.len().saturating_sub(MOST_LANES));
    lanes.sort_by_cached_key(|lane| first(lane));
    let start = lanes
        .iter()
        .filter_map(|lane| first(lane))
        .min()
        .unwrap_or_default();
    let end = lanes
        .iter()
        .filter_map(|lane| last(lane))
        .max()
        .unwrap_or_default();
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
        spells.sort_by_key(|spell| spell.to);
        marks.sort_by_key(|mark| mark.at);
        left_out +=
            spells.len().saturating_sub(MOST_PER_LANE) + marks.len().saturating_sub(MOST_PER_LANE);
        let bars = spells.iter().rev().take(MOST_PER_LANE).map(|spell| {
            let took = span(spell.to.seconds_since(spell.from));
            let tip = format!("{}: {took} from {}", name_of(tasks, spell.task), minute(spell.from));
            let width = (x(spell.to) - x(spell.from)).max(3);
            json!({ "x": x(spell.from), "width": width, "tip": line(&tip), "task": fit(name_of(tasks, spell.task), 10) })
        });
        let marks = marks.iter().rev().take(MOST_PER_LANE).map(|mark| {
            let what = match mark.kind() {
                EntryKind::Handoff if mark.is_interruption() => "automatic handoff",
                EntryKind::Handoff => "handoff",
                _ if mark.is_verdict() => mark.transition().map_or("", Transition::as_str),
                EntryKind::Step => "pushed step",
                _ => "takeover",
            };
            let tip = format!("{}: {what} at {}", name_of(tasks, mark.task()), minute(mark.at));
            json!({ "x": x(mark.at),
                "interruption": mark.is_interruption(), "verdict": mark.is_verdict(), "tip": line(&tip) })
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
        "total": total,
        "left_out": left_out,
        "height": 30 + rows.len() * LANE_HEIGHT,
        "ticks": ticks.collect::<Value>(),
        "rows": rows,
    })
}
