//! Telling a task's id from a text among a command's words, and taking the text from stdin.

use anyhow::Result;

use super::Ctx;
use crate::input;
use crate::model::error::invalid;
use crate::model::ids::TaskId;

fn one_word(word: &str) -> bool {
    !word.is_empty() && !word.contains(char::is_whitespace)
}

/// A word such as `added` or `face` could begin an id, so among texts only a whole id counts as one.
pub fn is_whole_id(ctx: &Ctx, word: &str) -> bool {
    let digits = word.get(..3).filter(|prefix| prefix.eq_ignore_ascii_case("td-")).map(|_| &word[3..]);
    let prefixed = digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let named =
        |name: String| name.eq_ignore_ascii_case(word) || name.eq_ignore_ascii_case(&format!("td-{word}"));
    one_word(word)
        && (prefixed || ctx.app.read(|r| Ok(named(r.name(r.find::<TaskId>(word)?)))).unwrap_or(false))
}

/// Tells a task's id from a text among up to two words, in either order.
pub fn id_and_text(ctx: &Ctx, words: &[String]) -> Result<(Option<String>, Option<String>)> {
    let is_whole_id = |word: &str| is_whole_id(ctx, word);
    match words {
        [] => Ok((None, None)),
        [word] if is_whole_id(word) => Ok((Some(word.clone()), None)),
        [text] => Ok((None, Some(text.clone()))),
        [text, id] if one_word(id) && (!one_word(text) || (!is_whole_id(text) && is_whole_id(id))) => {
            Ok((Some(id.clone()), Some(text.clone())))
        }
        [id, text]
            if id.is_empty()
                || (one_word(id)
                    && (!one_word(text)
                        || id.contains(|c: char| c.is_ascii_digit() || c == '-')
                        || is_whole_id(id))) =>
        {
            Ok((Some(id.clone()), Some(text.clone())))
        }
        _ => Err(invalid(
            format!("{} texts were given, and one is expected", words.len()),
            "put the whole text in one pair of quotes",
        )),
    }
}

/// The text that was given, or else that on stdin, less the line break that `echo` and heredocs add.
pub fn text_or_stdin(given: Option<String>, hint: &str) -> Result<String> {
    let piped = || {
        input::stdin(hint)
            .map(|text| text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).into())
    };
    given.filter(|text| text != "-" || input::stdin_is_reserved()).map_or_else(piped, Ok)
}
