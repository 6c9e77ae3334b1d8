//! Making text safe, and fitting it to a number of columns. A wide character takes two.

use ratatui::style::Style;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::text::{line, safe};

/// How many bytes of `text` fit in `width`, in whole characters as a reader sees them.
fn fitting(text: &str, width: usize) -> usize {
    let span = Span::raw(text);
    let mut used = 0;
    let fit = span.styled_graphemes(Style::new()).take_while(|it| {
        used += it.symbol.width();
        used <= width
    });
    text.floor_char_boundary(fit.map(|it| it.symbol.len()).sum())
}

/// The text with its compound emoji taken apart, since terminals disagree on how wide those are.
pub fn simple(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c {
            '\u{FE0F}' | '\u{20E3}' | '\u{1F3FB}'..='\u{1F3FF}' | '\u{E0020}'..='\u{E007F}' => {}
            // Between letters a joiner is part of the script.
            '\u{200D}' if shown.ends_with(|last| last >= '\u{2190}') => {}
            '🇦'..='🇿' => shown.push(char::from(b'A' + (u32::from(c) - u32::from('🇦')) as u8)),
            _ => shown.push(c),
        }
    }
    shown
}

/// The text on one line of at most `width`, with an ellipsis where it was cut.
pub fn fit(text: &str, width: usize) -> String {
    let mut shown = line(text).into_owned();
    if fitting(&shown, width) < shown.len() {
        shown.truncate(fitting(&shown, width.saturating_sub(1)));
        shown.extend((width > 0).then_some('…'));
    }
    shown
}

/// As `fit`, filling exactly `width` of any terminal.
pub fn cell(text: &str, width: usize) -> String {
    let shown = fit(&simple(text), width);
    let spare = width.saturating_sub(shown.width());
    shown + &" ".repeat(spare)
}

/// The end of the text, on one line of at most `width`.
pub fn tail(text: &str, width: usize) -> String {
    let shown = simple(&line(text));
    let starts = shown
        .char_indices()
        .rev()
        .map(|(at, _)| at)
        .take_while(|at| shown[*at..].width() <= width);
    shown[starts.last().unwrap_or(shown.len())..].into()
}

/// The text in lines of at most `width`. What runs over is broken at a space and indented.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for whole in safe(text).replace('\t', "    ").lines() {
        let hang = (whole.len() - whole.trim_start_matches(' ').len() + 2).min(width / 2);
        let mut rest = whole;
        let mut indent = 0;
        loop {
            let end = fitting(rest, width - indent).max(rest.ceil_char_boundary(1));
            let space = rest[..end]
                .rfind(' ')
                .filter(|at| end < rest.len() && *at > end / 2);
            let (head, next) = rest.split_at(space.unwrap_or(end));
            lines.push(format!("{:indent$}{head}", ""));
            rest = next.trim_start_matches(' ');
            indent = hang;
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_text_fits_every_width() {
        for text in [
            "修复解析器的错误 and more",
            "👩‍👩‍👧‍👦 ship 🚀🚀",
            "e\u{301}e\u{301} x",
        ] {
            for width in 4..30 {
                assert_eq!(cell(text, width).width(), width);
                let lines = wrap(text, width);
                assert!(lines.iter().all(|line| line.width() <= width), "{lines:?}");
                assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
            }
        }
    }

    #[test]
    fn compound_emoji_come_apart_and_scripts_keep_their_joiners() {
        assert_eq!(simple("👩‍💻 🇯🇵 ❤️ 👍🏽 क्\u{200D}ष"), "👩💻 JP ❤ 👍 क्\u{200D}ष");
    }
}
