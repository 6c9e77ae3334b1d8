//! Escaping the signs within a line, as Prettier would write them.

use super::characters::one_line;
use super::html::{opener, span_end};

/// One line that a viewer shows as it was typed, in a heading, a list item or a sentence. Only `code` is markup.
pub fn inline(text: &str) -> String {
    let line = one_line(text);
    let mut out = String::new();
    let mut rest = line.as_str();
    while let Some((before, code, after)) = first_code_span(rest) {
        out += &escaped(before, &line);
        out += &code.replace("<!--", "&lt;!--");
        rest = after;
    }
    out += &escaped(rest, &line);
    // A run of `#` at the end of a heading is not part of its name.
    let kept = out.trim_end_matches('#').len();
    if kept < out.len() && out[..kept].ends_with(' ') {
        out.insert(kept, '\\');
    }
    at_line_start(&out)
}

/// The text that `inline` made this of, or else this itself.
pub fn as_typed(written: &str) -> String {
    let mut text = String::new();
    let mut signs = written.chars().peekable();
    while let Some(sign) = signs.next() {
        text.push(
            signs
                .next_if(|next| sign == '\\' && next.is_ascii_punctuation())
                .unwrap_or(sign),
        );
    }
    let text = text.replace("&lt;", "<");
    if inline(&text) == written {
        text
    } else {
        written.into()
    }
}

/// A backtick that begins no span makes it uncertain what is code, so none is looked for after one.
fn first_code_span(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find('`')?);
    let run = rest.len() - rest.trim_start_matches('`').len();
    let (code, after) = rest.split_at(run + span_end(&rest[run..], run).filter(|_| run < 3)?);
    Some((before, code, after))
}

/// `text` is part of `whole`, in which a sign may find its pair.
pub fn escaped(text: &str, whole: &str) -> String {
    let is_repeated = |sign| whole.matches(sign).nth(1).is_some();
    let paired: Vec<_> = ['~', '$']
        .into_iter()
        .filter(|sign| text.contains(*sign) && is_repeated(*sign))
        .collect();
    let may_link = text.contains('[')
        && ["](", "][", "]:", "[^", "[["]
            .iter()
            .any(|sign| whole.contains(sign));
    let mut out = String::with_capacity(text.len());
    for word in text.split_inclusive(' ') {
        // A viewer makes a link of an address, and would show a backslash in it.
        if is_address(word.trim_end()) {
            out += word;
            continue;
        }
        for (at, sign) in word.char_indices() {
            let (before, after) = (&word[..at], &word[at + sign.len_utf8()..]);
            let needs_escape = match sign {
                '*' | '`' => true,
                '_' => {
                    !(before.ends_with(char::is_alphanumeric)
                        && after.starts_with(char::is_alphanumeric))
                }
                '\\' => after
                    .chars()
                    .next()
                    .is_none_or(|next| next.is_ascii_punctuation()),
                '[' => may_link,
                '&' => is_entity(after),
                '<' => {
                    out += opener(after);
                    continue;
                }
                _ => paired.contains(&sign),
            };
            out.extend(needs_escape.then_some('\\').into_iter().chain([sign]));
        }
    }
    out
}

fn is_address(word: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-._~:/?#=&%+,@".contains(c);
    (word.starts_with("http://") || word.starts_with("https://")) && word.chars().all(is_plain)
}

fn is_entity(after_ampersand: &str) -> bool {
    let rest = after_ampersand.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
    rest.len() < after_ampersand.len() && rest.starts_with(';')
}

/// An escaped line, so that it begins no heading, list, quotation, rule or box.
pub fn at_line_start(line: &str) -> String {
    let ends_mark = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = line.len() - after_number.len();
    if digits > 0 && after_number.strip_prefix(['.', ')']).is_some_and(ends_mark) {
        return format!("{}\\{after_number}", &line[..digits]);
    }
    let is_box =
        line.starts_with('[') && line.chars().nth(2) == Some(']') && !line[1..].contains("](");
    let is_mark = match line.chars().next() {
        Some('#') => line.starts_with("##") || ends_mark(&line[1..]),
        Some('-' | '+') if ends_mark(&line[1..]) => true,
        Some('-' | '=' | '|' | ':') => line.chars().all(|c| "-=|: ".contains(c)),
        Some('>') => true,
        _ => is_box,
    };
    if is_mark {
        format!("\\{line}")
    } else {
        line.into()
    }
}
