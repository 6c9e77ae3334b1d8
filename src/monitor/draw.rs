//! Drawing the state. Colour only repeats what words and marks already say.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::state::{Message, Pane, Prompt, Purpose, Row, State, Tone, Verb};
use crate::model::values::Status;
use crate::view::columns::{cell, simple, tail, wrap};
use crate::view::text::line;

const SMALLEST: (u16, u16) = (40, 14);

pub fn draw(frame: &mut Frame, state: &mut State) {
    let area = frame.area();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let text = format!("The monitor needs {}x{}. q quits.", SMALLEST.0, SMALLEST.1);
        return frame.render_widget(
            Paragraph::new(wrap(&text, area.width.into()).join("\n")),
            area,
        );
    }
    let said = said(state, area.width.into());
    let heights = [
        Constraint::Fill(1),
        Constraint::Length(said.len() as u16),
        Constraint::Length(1),
    ];
    let [body, message, foot] = Layout::vertical(heights).areas(area);
    if state.page.is_some() {
        page(frame, state, body);
    } else {
        for (which, area) in Pane::ALL.into_iter().zip(share(state, body)) {
            pane(frame, state, which, area);
        }
    }
    frame.render_widget(Paragraph::new(said), message);
    footer(frame, state, foot);
    if !state.colour {
        for cell in frame.buffer_mut().content.iter_mut() {
            cell.fg = Color::Reset;
        }
    }
}

/// Gives the panes a line each in turn while they have rows. The feed takes what is left.
fn share(state: &State, area: Rect) -> [Rect; 4] {
    let mut heights = [2; 4];
    let mut spare = area.height.saturating_sub(8);
    for line in 2..=area.height {
        for (height, list) in heights.iter_mut().zip(&state.lists) {
            if spare > 0 && list.rows.len() >= line.into() {
                *height += 1;
                spare -= 1;
            }
        }
    }
    heights[Pane::Feed as usize] += spare;
    Layout::vertical(heights.map(Constraint::Length)).areas(area)
}

/// A heading across the screen, with `end` at its right if there is room.
fn rule(mut spans: Vec<Span<'static>>, end: &str, width: u16) -> Line<'static> {
    spans.insert(0, "─ ".dim());
    spans.push(" ".into());
    let room = usize::from(width).saturating_sub(spans.iter().map(Span::width).sum());
    let end = if end.is_empty() || end.width() + 3 > room {
        String::new()
    } else {
        format!(" {end} ─")
    };
    spans.push(format!("{}{end}", "─".repeat(room - end.width())).dim());
    spans.into()
}

fn tabs(state: &State, width: u16) -> Vec<Span<'static>> {
    let tabs = |is_short: bool| {
        let tab = |(status, count): (&Status, &usize)| {
            let count = if is_short && *count >= 1000 {
                format!("{}k", count / 1000)
            } else {
                count.to_string()
            };
            let words = format!("{} {count}", status.as_str().replace('_', " "));
            if *status == state.view.status() {
                format!(" [{words}]").bold()
            } else {
                format!("  {words}").into()
            }
        };
        Status::ALL
            .iter()
            .zip(&state.counts)
            .map(tab)
            .collect::<Vec<Span>>()
    };
    let fits = |tabs: &Vec<Span>| {
        tabs.iter().map(Span::width).sum::<usize>() + "─ Board ".width() <= width.into()
    };
    [false, true]
        .map(tabs)
        .into_iter()
        .find(fits)
        .unwrap_or_else(|| vec![tabs(false).swap_remove(state.view.column)])
}

/// A pane's title, and what it says when it has no rows.
fn captions(state: &State, which: Pane, total: usize) -> (String, &'static str) {
    match which {
        Pane::Needs => (
            format!("Needs you {total}"),
            "No reviews, blockers or questions.",
        ),
        Pane::Board if state.shown.as_ref() != Some(&state.view) => ("Board".into(), "Loading…"),
        Pane::Board if !state.view.filter.is_empty() => {
            ("Board".into(), "No match here. Esc clears the filter.")
        }
        Pane::Board if state.cursor == 0 => (
            "Board".into(),
            "No tasks yet. Add one with `td create \"Title\"`.",
        ),
        Pane::Board => (
            "Board".into(),
            "None in this status. ← and → show the others.",
        ),
        Pane::Sessions => (format!("Sessions {total}"), "Nobody is at work."),
        Pane::Feed => ("Latest".into(), "Changes appear here as they happen."),
    }
}

fn pane(frame: &mut Frame, state: &mut State, which: Pane, area: Rect) {
    let focused = state.focus == which;
    let height = usize::from(area.height.saturating_sub(1));
    let total = state.list(which).total;
    let (title, empty) = captions(state, which, total);
    let mut heading = vec![if focused {
        title.bold().cyan()
    } else {
        title.bold()
    }];
    if which == Pane::Board {
        heading.extend(tabs(state, area.width));
    }
    if focused {
        state.height = height;
    }
    let list = state.list(which);
    // A pane that the user has left shows its head, where the most pressing rows are.
    let anchor = if focused { list.selected } else { 0 };
    list.top = list
        .top
        .max((anchor + 1).saturating_sub(height))
        .min(anchor);
    list.top = list.top.min(list.rows.len().saturating_sub(height));
    let shown = &list.rows[list.top..list.rows.len().min(list.top + height)];
    let below = total.saturating_sub(list.top + shown.len());
    let end = match (list.top, below) {
        (0, 0) => String::new(),
        (0, _) => format!("↓{below}"),
        (above, 0) => format!("↑{above}"),
        (above, _) => format!("↑{above} ↓{below}"),
    };
    let mut lines = vec![rule(heading, &end, area.width)];
    let widest = |part: fn(&Row) -> &str| {
        shown
            .iter()
            .map(|row| line(part(row)).width())
            .max()
            .unwrap_or(0)
    };
    let width = usize::from(area.width);
    let tags = widest(|row| &row.tag).min((width / 6).max(9));
    let names = widest(name).min(width / 4);
    for (place, row) in shown.iter().enumerate() {
        let selected = focused && list.top + place == list.selected;
        let note = cell(&row.note, width / 4).trim_end().to_owned();
        let text = cell(
            &row.text,
            width.saturating_sub(tags + names + note.width() + 6),
        );
        let colour = match row.tone {
            Tone::Plain => Color::Reset,
            Tone::Urgent => Color::Red,
            Tone::Asking => Color::Yellow,
            Tone::Review => Color::Green,
        };
        let tag = cell(&row.tag, tags);
        let name = format!(" {} ", cell(name(row), names));
        lines.push(if selected {
            Line::from(format!("> {tag}{name}{text} {note} ")).reversed()
        } else {
            vec![
                format!("  {tag}").fg(colour),
                name.dim(),
                text.into(),
                format!(" {note}").dim(),
            ]
            .into()
        });
    }
    if shown.is_empty() {
        lines.push(
            format!("{} {empty}", if focused { '>' } else { ' ' })
                .dim()
                .into(),
        );
    }
    frame.render_widget(Paragraph::new(lines), area);
}

fn name(row: &Row) -> &str {
    row.target.as_ref().map_or("", |target| &target.name)
}

fn page(frame: &mut Frame, state: &mut State, area: Rect) {
    let Some(page) = &mut state.page else { return };
    let text = wrap(&simple(&page.text), area.width.into());
    let height = usize::from(area.height.saturating_sub(1));
    page.top = page.top.min(text.len().saturating_sub(height));
    state.height = height;
    let title = if page.target.is_some() {
        "Context"
    } else {
        "Keys"
    };
    let end = format!(
        "lines {}-{} of {}",
        page.top + 1,
        text.len().min(page.top + height),
        text.len()
    );
    let mut lines = vec![rule(
        vec![title.bold().cyan()],
        if text.len() > height { &end } else { "" },
        area.width,
    )];
    lines.extend(text.into_iter().skip(page.top).take(height).map(Line::from));
    frame.render_widget(Paragraph::new(lines), area);
}

/// The lines above the footer: the outcome of a request, or what the user should keep in mind.
fn said(state: &State, width: usize) -> Vec<Line<'static>> {
    let list = &state.lists[state.focus as usize];
    let (text, colour) = match (&state.message, &state.trouble) {
        (Some(Message::Done(text)), _) => (text.clone(), Color::Green),
        (Some(Message::Refused(text)), _) | (_, Some(text)) => (text.clone(), Color::Red),
        // The list may have moved just before the key was pressed.
        _ if let Some(Prompt {
            purpose: Purpose::Act(verb, target),
            ..
        }) = &state.prompt =>
        {
            match &target.entry {
                Some((_, text)) if *verb == Verb::Answer => (text.clone(), Color::Yellow),
                _ => (target.title.clone(), Color::Yellow),
            }
        }
        _ if state.page.is_some() => return Vec::new(),
        _ if list.selected + 1 == list.rows.len() && list.total > list.rows.len() => (
            format!(
                "Only {} of {} are loaded; / narrows the board.",
                list.rows.len(),
                list.total
            ),
            Color::Yellow,
        ),
        _ if !state.view.filter.is_empty() => (
            format!("Filter: {}", line(&state.view.filter)),
            Color::Yellow,
        ),
        _ => return Vec::new(),
    };
    let mut lines = wrap(&simple(&text), width);
    if lines.len() > 5 {
        lines.splice(4.., ["…".into()]);
    }
    lines
        .into_iter()
        .map(|text| Line::styled(text, Style::new().fg(colour).bold()))
        .collect()
}

fn footer(frame: &mut Frame, state: &State, area: Rect) {
    let width = usize::from(area.width);
    let Some(prompt) = &state.prompt else {
        let keys = match &state.page {
            Some(page) if page.target.is_none() => "Esc back",
            Some(_) => "Esc back  j/k scroll  a approve  r reject  s settle  c comment  p priority",
            None if width < 78 => "? help  q quit  Tab pane  Enter open",
            None => "? help  q quit  Tab pane  Enter open  / filter  a approve  r reject  s settle",
        };
        return frame.render_widget(cell(keys, width).dim(), area);
    };
    let label = match &prompt.purpose {
        Purpose::Filter => "Filter: ".into(),
        Purpose::Act(verb, target) => match (verb, line(&target.name)) {
            (Verb::Approve, id) => format!("Approve {id} (note, or just Enter): "),
            (Verb::Reject, id) => format!("Reject {id} because: "),
            (Verb::Answer, id) => format!("Answer on {id}: "),
            (Verb::Comment, id) => format!("Comment on {id}: "),
            (Verb::Priority, id) => format!("Priority of {id} (0-4): "),
        },
    };
    let label = cell(&label, label.width().min(width * 2 / 3));
    let typed = tail(&prompt.text, width.saturating_sub(label.width() + 1));
    let line = Line::from(vec![label.bold(), typed.into()]);
    frame.set_cursor_position((area.x + line.width() as u16, area.y));
    frame.render_widget(line, area);
}
