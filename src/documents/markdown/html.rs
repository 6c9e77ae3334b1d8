//! Keeps a `<` in users' text from beginning a tag.

/// Tags that run code, load something, hide what follows or make a heading.
const ACTIVE_TAGS: &[&str] = &[
    "audio",
    "base",
    "details",
    "dialog",
    "embed",
    "form",
    "frame",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "iframe",
    "img",
    "input",
    "link",
    "math",
    "meta",
    "noembed",
    "noframes",
    "noscript",
    "object",
    "plaintext",
    "pre",
    "script",
    "select",
    "style",
    "svg",
    "template",
    "textarea",
    "title",
    "video",
    "xmp",
];

/// Tags in inline code stay as typed, until a stray backtick makes it uncertain what is code.
pub fn push_without_html(out: &mut String, line: &str, spans_pair_up: &mut bool) {
    let mut code_until = 0;
    let mut at = 0;
    while let Some(found) = line[at..].find(['<', '`']) {
        out.push_str(&line[at..at + found]);
        at += found;
        let rest = &line[at..];
        if let Some(tag) = rest.strip_prefix('<') {
            let in_code = *spans_pair_up && at < code_until;
            let is_escaped = line[..at].ends_with('\\');
            out.push_str(if (in_code || is_escaped) && !tag.starts_with("!--") {
                "<"
            } else {
                opener(tag)
            });
            at += 1;
            continue;
        }
        let run = rest.len() - rest.trim_start_matches('`').len();
        if at >= code_until && *spans_pair_up {
            let is_escaped = line[..at].ends_with('\\');
            match span_end(&rest[run..], run) {
                Some(end) if !is_escaped => code_until = at + run + end,
                _ => *spans_pair_up = false,
            }
        }
        out.push_str(&rest[..run]);
        at += run;
    }
    out.push_str(&line[at..]);
}

/// The end of the first run of exactly `length` backticks.
pub fn span_end(text: &str, length: usize) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find('`')?;
        let run = text[at..].bytes().take_while(|&b| b == b'`').count();
        at += run;
        if run == length {
            return Some(at);
        }
    }
}

/// How to write a `<` that `rest` follows. Not every viewer knows the backslash, so what is dangerous gets the entity.
pub fn opener(rest: &str) -> &'static str {
    let is_link = ["http://", "https://", "mailto:"]
        .iter()
        .any(|scheme| rest.starts_with(scheme));
    if is_active(rest) {
        "&lt;"
    } else if !is_link && rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/') {
        "\\<"
    } else {
        "<"
    }
}

/// Whether the text after a `<` does something in a viewer. `Vec<String>` and `<https://…>` do not.
fn is_active(tag: &str) -> bool {
    let tag = tag.strip_prefix('/').unwrap_or(tag);
    let rest = tag.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
    let name = &tag[..tag.len() - rest.len()];
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return tag.starts_with(['!', '?']);
    }
    let may_have_attributes =
        rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || c == '/');
    may_have_attributes
        || ACTIVE_TAGS
            .iter()
            .any(|active| active.eq_ignore_ascii_case(name))
}
