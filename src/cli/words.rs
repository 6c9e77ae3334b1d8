//! Telling a task's id from a text among a command's words, and taking the text from stdin.

use anyhow::Result;

use super::Ctx;
use crate::api::tasks::lists::IsWholeId;
use crate::input;
use crate::model::error::invalid;

fn one_word(word: &str) -> bool {
    !word.is_empty() && !word.contains(char::is_whitespace)
}

/// A word such as `added` or `face` could begin an id, so among texts only a whole id counts as one.
pub fn is_whole_id(ctx: &Ctx, word: &str) -> Result<bool> {
    let lower = word.to_lowercase();
    if !one_word(word) {
        return Ok(false);
    }
    if lower
        .strip_prefix("td-")
        .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
    {
        return Ok(true);
    }
    ctx.execute(IsWholeId {
        word: word.into(),
        or_change: false,
    })
}

/// Beside a text, a change's name stands for its id. Alone it is an ordinary word, and so a text.
fn names_a_task(ctx: &Ctx, word: &str) -> Result<bool> {
    let or_change = IsWholeId {
        word: word.into(),
        or_change: true,
    };
    Ok(is_whole_id(ctx, word)? || (one_word(word) && ctx.execute(or_change)?))
}

/// Tells a task's id from a text among up to two words, in either order.
pub fn id_and_text(ctx: &Ctx, words: &[String]) -> Result<(Option<String>, Option<String>)> {
    let (id, text) = match words {
        [] => (None, None),
        [word] if is_whole_id(ctx, word)? => (Some(word), None),
        [text] => (None, Some(text)),
        [text, id] if is_id_after(ctx, text, id)? => (Some(id), Some(text)),
        [id, text] if is_id_before(ctx, id, text)? => (Some(id), Some(text)),
        _ => {
            return Err(invalid(
                format!("{} texts were given, and one is expected", words.len()),
                "put the whole text in one pair of quotes",
            ));
        }
    };
    Ok((id.cloned(), text.cloned()))
}

fn is_id_after(ctx: &Ctx, text: &str, id: &str) -> Result<bool> {
    if !one_word(id) || !one_word(text) {
        return Ok(one_word(id));
    }
    Ok(!is_whole_id(ctx, text)? && is_whole_id(ctx, id)?)
}

/// An empty word is taken for an id, so that a script's unset variable gets the error that says so.
fn is_id_before(ctx: &Ctx, id: &str, text: &str) -> Result<bool> {
    if !one_word(id) {
        return Ok(id.is_empty());
    }
    let looks_like_one = id.contains(|c: char| c.is_ascii_digit() || c == '-');
    Ok(!one_word(text) || looks_like_one || names_a_task(ctx, id)?)
}

/// The text that was given, or else that on stdin, less the line break that `echo` and heredocs add.
pub fn text_or_stdin(given: Option<String>, hint: &str) -> Result<String> {
    let piped = || {
        input::stdin(hint).map(|text| {
            text.strip_suffix("\r\n")
                .or(text.strip_suffix('\n'))
                .unwrap_or(&text)
                .into()
        })
    };
    given.filter(|text| text != "-").map_or_else(piped, Ok)
}
