//! A table with its columns lined up.

use pulldown_cmark::Alignment;
use unicode_width::UnicodeWidthStr;

const NARROWEST: usize = 3;

/// The first row is the heading. Each row has a cell for each column.
pub fn aligned(rows: &[Vec<String>], columns: &[Alignment]) -> String {
    let widest = |column: usize| {
        rows.iter()
            .map(|row| row[column].width())
            .fold(NARROWEST, usize::max)
    };
    let widths: Vec<_> = (0..columns.len()).map(widest).collect();
    let line = |cell: &dyn Fn(usize) -> String| {
        format!(
            "| {} |",
            Vec::from_iter((0..columns.len()).map(cell)).join(" | ")
        )
    };
    let mut lines: Vec<_> = rows
        .iter()
        .map(|row| line(&|column| padded(&row[column], widths[column], columns[column])))
        .collect();
    lines.insert(1, line(&|column| rule(widths[column], columns[column])));
    lines.join("\n")
}

fn padded(cell: &str, width: usize, alignment: Alignment) -> String {
    let room = width - cell.width();
    let before = match alignment {
        Alignment::Right => room,
        Alignment::Center => room / 2,
        Alignment::Left | Alignment::None => 0,
    };
    format!("{}{cell}{}", " ".repeat(before), " ".repeat(room - before))
}

fn rule(width: usize, alignment: Alignment) -> String {
    let end = |side| {
        if alignment == side || alignment == Alignment::Center {
            ':'
        } else {
            '-'
        }
    };
    format!(
        "{}{}{}",
        end(Alignment::Left),
        "-".repeat(width - 2),
        end(Alignment::Right)
    )
}
