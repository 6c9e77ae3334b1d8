//! Line breaks and control codes.

/// `text` with `\n` for every kind of line break and a visible sign for every other control code.
pub fn printable(text: &str) -> String {
    if text
        .bytes()
        .all(|b| b == b'\n' || (b' '..=b'~').contains(&b))
    {
        return text.to_owned();
    }
    let visible = |c: char| match c {
        '\n' | '\t' => Some(c),
        '\r' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\u{feff}' => None,
        '\0'..='\u{1f}' => char::from_u32(0x2400 + c as u32),
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('\u{fffd}'),
        _ => Some(c),
    };
    text.replace("\r\n", "\n")
        .chars()
        .filter_map(visible)
        .collect()
}

pub fn one_line(text: &str) -> String {
    Vec::from_iter(printable(text).split_whitespace()).join(" ")
}
