//! A list in brackets, as YAML writes it.

/// The elements of `[a, "b, c"]`. Quotes around a whole element are syntax.
pub fn flow_list(text: &str) -> Option<Vec<String>> {
    let mut rest = text
        .trim()
        .strip_prefix('[')?
        .strip_suffix(']')?
        .trim_start();
    let mut list = Vec::new();
    while !rest.is_empty() {
        let quoted = quoted_length(rest)?;
        let end = quoted + element_length(&rest[quoted..])?;
        let element = rest[..end].trim_end();
        list.push(if quoted > 0 && quoted == element.len() {
            unquote(element)
        } else {
            element.to_string()
        });
        rest = rest.get(end + 1..).unwrap_or("").trim_start();
    }
    list.retain(|element| !element.trim().is_empty());
    Some(list)
}

/// The length of the quoted string that starts `text`: 0 if there is none, `None` if it never closes.
fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    let Some((_, quote @ (b'"' | b'\''))) = bytes.next() else {
        return Some(0);
    };
    while let Some((at, byte)) = bytes.next() {
        if quote == b'"' && byte == b'\\' {
            bytes.next();
        } else if byte == quote
            && (quote == b'"' || bytes.next_if(|&(_, next)| next == quote).is_none())
        {
            return Some(at + 1);
        }
    }
    None
}

/// The length up to the first comma outside brackets, quotes and backticks; `None` if they are unbalanced.
fn element_length(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let mut quote = None;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if quote.is_some() => quote = quote.filter(|&open| open != byte),
            b'`' | b'"' => quote = Some(byte),
            b'[' | b'(' | b'{' => depth += 1,
            b']' | b')' | b'}' => depth = depth.checked_sub(1)?,
            b',' if depth == 0 => return Some(at),
            _ => {}
        }
    }
    (depth == 0 && quote.is_none()).then_some(text.len())
}

fn unquote(quoted: &str) -> String {
    let inner = &quoted[1..quoted.len() - 1];
    if quoted.starts_with('\'') {
        inner.replace("''", "'")
    } else {
        serde_json::from_str(quoted).unwrap_or_else(|_| inner.to_string())
    }
}
