//! Cutting text into tokens, alike for what is stored and what is asked.

use super::Band;

/// Longer words are indexed by their beginning.
const MAX_TOKEN_CHARS: usize = 40;
/// More would narrow a look-up no further.
const MAX_TERM_TOKENS: usize = 16;

/// The text without case. Each character folds alone, so a part of a text folds to a part of its fold.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.chars().flat_map(fold_char).collect()
    }
}

pub(super) fn fold_char(c: char) -> impl Iterator<Item = char> {
    c.to_lowercase().map(|c| if c == 'ς' { 'σ' } else { c })
}

/// Scripts that put no spaces between words: each character is a token.
pub(super) fn stands_alone(c: char) -> bool {
    matches!(u32::from(c),
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x2E80..=0x9FFF | 0xAC00..=0xD7AF
        | 0xF900..=0xFAFF | 0xFF66..=0xFF9F | 0x20000..=0x3FFFF)
}

/// The runs of letters and digits.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .flat_map(|run| cut(run, |before, c, _| stands_alone(before) || stands_alone(c)))
}

/// `parseHTTPHeader` is `parse`, `HTTP` and `Header`.
pub(super) fn humps(word: &str) -> impl Iterator<Item = &str> {
    cut(word, |before, c, after| {
        c.is_uppercase() && (!before.is_uppercase() || after.is_some_and(char::is_lowercase))
    })
}

/// Cuts before each character that `begins` a piece, given its neighbours.
fn cut(mut rest: &str, begins: fn(char, char, Option<char>) -> bool) -> impl Iterator<Item = &str> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    std::iter::from_fn(move || {
        // Most words are like this, and neither of the two rules cuts them.
        if rest.bytes().skip(1).all(is_plain) {
            return Some(std::mem::take(&mut rest)).filter(|piece| !piece.is_empty());
        }
        let mut chars = rest.char_indices().peekable();
        let (_, mut before) = chars.next()?;
        let mut end = rest.len();
        while let Some((at, c)) = chars.next() {
            if begins(before, c, chars.peek().map(|(_, after)| *after)) {
                end = at;
                break;
            }
            before = c;
        }
        let (piece, after) = rest.split_at(end);
        rest = after;
        Some(piece)
    })
}

pub(super) fn push_token(out: &mut String, piece: &str) {
    if piece.is_ascii() {
        let start = out.len();
        out.push_str(&piece[..piece.len().min(MAX_TOKEN_CHARS)]);
        out[start..].make_ascii_lowercase();
    } else {
        out.extend(piece.chars().take(MAX_TOKEN_CHARS).flat_map(fold_char));
    }
}

fn token(piece: &str) -> String {
    let mut token = String::new();
    push_token(&mut token, piece);
    token
}

/// Writes the pieces in order, then each word that had several, so that `github` finds `GitHub`.
pub(super) fn write(out: &mut String, band: Band, text: &str) {
    let mut compounds = Vec::new();
    let mut put = |piece| {
        out.push(band.letter());
        push_token(out, piece);
        out.push(' ');
    };
    for word in words(text) {
        let mut pieces = 0;
        for piece in humps(word) {
            put(piece);
            pieces += 1;
        }
        if pieces > 1 {
            compounds.push(word);
        }
    }
    compounds.into_iter().for_each(put);
}

/// One blank-separated part of what was asked.
#[derive(Clone, Debug)]
pub struct Term {
    /// What a text must hold, folded.
    pub text: String,
    /// Its tokens, which follow one another in a text that spells it the same way. None for mere signs.
    pub pieces: Vec<String>,
    /// Its words uncut, for a text that has its capitals elsewhere. None when a run of them is enough.
    pub words: Vec<String>,
}

impl Term {
    pub(super) fn new(typed: &str) -> Term {
        let pieces = words(typed).flat_map(humps).take(MAX_TERM_TOKENS);
        let pieces: Vec<String> = pieces.map(token).collect();
        let has_case =
            pieces.len() > 1 && typed.chars().any(|c| c.is_lowercase() || c.is_uppercase());
        let words = words(typed).take(if has_case { MAX_TERM_TOKENS } else { 0 });
        Term {
            text: fold(typed),
            pieces,
            words: words.map(token).collect(),
        }
    }
}
