//! The words of a text without their endings, so that "retries" finds "retrying".
//!
//! The index holds these stems, so a change to them needs a migration.

use std::collections::HashMap;
use std::sync::Arc;

use rust_stemmers::{Algorithm, Stemmer};

use super::tokens::{humps, push_token, stands_alone, words};

/// Sorted. What an apostrophe leaves behind is here too.
const GRAMMAR: &[&str] = &[
    "about", "also", "am", "an", "and", "any", "are", "aren", "as", "at", "be", "because", "been",
    "being", "but", "by", "can", "could", "couldn", "did", "didn", "do", "does", "doesn", "doing",
    "don", "for", "from", "had", "has", "have", "he", "her", "here", "him", "his", "how", "if",
    "in", "into", "is", "isn", "it", "its", "ll", "me", "my", "no", "not", "of", "on", "or", "our",
    "re", "shall", "she", "should", "shouldn", "so", "some", "than", "that", "the", "their",
    "them", "then", "there", "these", "they", "this", "those", "to", "us", "ve", "was", "wasn",
    "we", "were", "what", "when", "where", "whether", "which", "while", "who", "why", "will",
    "with", "won", "would", "you", "your",
];

/// Gives each word in lower case. An identifier gives its parts and then its whole, and a script without
/// spaces each pair of characters.
pub(super) fn each_word(text: &str, mut take: impl FnMut(&str)) {
    let mut folded = String::new();
    let mut give = |parts: &[&str]| {
        folded.clear();
        for part in parts {
            push_token(&mut folded, part);
        }
        take(&folded);
    };
    let mut unspaced = None;
    for word in words(text) {
        if word.starts_with(stands_alone) {
            if let Some(before) = unspaced.replace(word) {
                give(&[before, word]);
            }
            continue;
        }
        unspaced = None;
        let mut pieces = 0;
        for piece in humps(word) {
            give(&[piece]);
            pieces += 1;
        }
        if pieces > 1 {
            give(&[word]);
        }
    }
}

/// The text's words, each as all that `each_word` gives for it. Only an identifier has several.
pub(super) fn compounds(text: &str) -> Vec<Vec<String>> {
    let mut all = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()) {
        let mut parts = Vec::new();
        each_word(run, |word| parts.push(word.to_owned()));
        if run.contains(stands_alone) {
            all.extend(parts.into_iter().map(|part| vec![part]));
        } else {
            all.push(parts);
        }
    }
    all
}

/// `None` for a word of grammar or a single character.
pub(super) fn stem(word: &str) -> Option<String> {
    if word.chars().nth(1).is_none() || GRAMMAR.binary_search(&word).is_ok() {
        return None;
    }
    let is_cyrillic = word.starts_with(|c| ('а'..='ё').contains(&c));
    let language = if is_cyrillic {
        Algorithm::Russian
    } else {
        Algorithm::English
    };
    Some(Stemmer::create(language).stem(word).into_owned())
}

/// `stem`, with a memory of its answers: a long history has few words, many times over.
#[derive(Default)]
pub(super) struct Stems(HashMap<String, Option<Arc<str>>>);

impl Stems {
    const MOST_WORDS: usize = 50_000;

    pub(super) fn of(&mut self, word: &str) -> Option<Arc<str>> {
        if let Some(known) = self.0.get(word) {
            return known.clone();
        }
        if self.0.len() == Stems::MOST_WORDS {
            self.0.clear();
        }
        let stem = stem(word).map(Arc::from);
        self.0.insert(word.into(), stem.clone());
        stem
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_are_pinned() {
        assert!(GRAMMAR.is_sorted());
        let mut stems = Vec::new();
        let text = "Why didn't we keep retrying parseHTTP's 2 queries? Ошибки 解析器";
        each_word(text, |word| stems.extend(stem(word)));
        assert_eq!(
            stems.join(" "),
            "keep retri pars http parsehttp queri ошибк 解析 析器"
        );
    }
}
