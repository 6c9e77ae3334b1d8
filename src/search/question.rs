//! How well a text answers a question, by BM25 over their stems.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::stems::{compounds, each_word, stem};

/// Words that any project has, and that people ask with. A small store is too small to show that they say little.
const COMMON_WORDS: &str = include_str!("common_words.txt");
/// What such a word counts for.
const COMMON_EMPHASIS: f32 = 0.5;
/// BM25's `k1` and `b`, and the length in stems that it takes for usual.
const SATURATION: f32 = 0.9;
const LENGTH_BIAS: f32 = 0.75;
const USUAL_LENGTH: f32 = 60.0;
/// What a word counts for when it is only in another text of the same task.
const ELSEWHERE: f32 = 0.25;
/// A store is taken to have this many more texts, so that in a small one a word is not rare for being absent.
const UNSEEN_TEXTS: f32 = 200.0;

pub struct Word {
    pub typed: String,
    pub stem: String,
    /// The same for the parts of one identifier.
    compound: usize,
    is_common: bool,
    /// It is in the question's first part.
    is_leading: bool,
    /// What the asker makes it count for.
    emphasis: f32,
    /// What finding it is worth.
    pub weight: f32,
}

pub struct Question {
    pub words: Vec<Word>,
    /// How many texts the store has.
    texts: f32,
    /// What each word that has been met is to the question.
    seen: RefCell<HashMap<String, Role>>,
}

#[derive(Clone, Copy)]
enum Role {
    Grammar,
    Other,
    Asked(usize),
}

/// How often a text has each word of a question.
#[derive(Clone)]
pub struct Tally {
    counts: Vec<f32>,
    length: f32,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.counts.iter().all(|count| *count == 0.0)
    }

    pub fn add(&mut self, other: &Tally) {
        for (ours, theirs) in self.counts.iter_mut().zip(&other.counts) {
            *ours += theirs;
        }
    }
}

/// What a text shares with a question.
#[derive(Clone, Debug, Default)]
pub struct Likeness {
    /// From 0 to 1.
    pub score: f32,
    /// How much of the question's weight is in the text or its title, from 0 to 1.
    pub share: f32,
    /// The same, of the question's first part alone.
    pub leading_share: f32,
    /// How many of those words are not common ones.
    pub telling: usize,
    /// How many of those are in the question's first part.
    pub leading_telling: usize,
    /// The logarithm of the odds that no text of the store has those together by chance.
    pub surprise: f32,
    /// Those words as they were typed, the weightiest first.
    pub words: Vec<String>,
}

impl Question {
    pub fn new(text: &str) -> Question {
        Question::of_parts(&[(text, 1.0)], usize::MAX)
    }

    /// The first `most` stems of these texts, each with the emphasis of the first text that has it.
    pub fn of_parts(parts: &[(&str, f32)], most: usize) -> Question {
        let common: HashSet<_> = COMMON_WORDS.split_whitespace().filter_map(stem).collect();
        let mut words = Vec::<Word>::new();
        for (part, &(text, emphasis)) in parts.iter().enumerate() {
            for pieces in compounds(text) {
                let compound = words.len();
                for (place, typed) in pieces.iter().enumerate() {
                    let is_new = |stem: &String| words.iter().all(|word| word.stem != *stem);
                    let Some(stem) = stem(typed).filter(|stem| words.len() < most && is_new(stem))
                    else {
                        continue;
                    };
                    let is_number = typed.len() < 3 && typed.starts_with(char::is_numeric);
                    let is_common = is_number || common.contains(&stem);
                    // An identifier is one word: its whole is one half of it, and its parts are the other.
                    let portion = match pieces.len() {
                        1 => 1.0,
                        count if place + 1 == count => 0.5,
                        count => 0.5 / (count - 1) as f32,
                    };
                    let emphasis =
                        emphasis * portion * if is_common { COMMON_EMPHASIS } else { 1.0 };
                    words.push(Word {
                        typed: typed.clone(),
                        stem,
                        compound,
                        is_common,
                        is_leading: part == 0,
                        emphasis,
                        weight: emphasis,
                    });
                }
            }
        }
        Question {
            words,
            texts: 1.0,
            seen: RefCell::default(),
        }
    }

    /// Makes each word count for more the fewer of the store's `texts` have it.
    pub fn weigh(&mut self, texts: f32, texts_with_each: &[f32]) {
        self.texts = texts.max(1.0);
        for (word, with) in self.words.iter_mut().zip(texts_with_each) {
            let rarity = ((texts.max(*with) + UNSEEN_TEXTS) / (with + 1.5)).ln();
            word.weight = word.emphasis * rarity;
        }
    }

    pub fn tally(&self, text: &str) -> Tally {
        let mut seen = self.seen.borrow_mut();
        let mut tally = Tally {
            counts: vec![0.0; self.words.len()],
            length: 0.0,
        };
        each_word(text, |word| {
            let role = match seen.get(word) {
                Some(role) => *role,
                None => *seen.entry(word.into()).or_insert(self.role_of(word)),
            };
            match role {
                Role::Grammar => return,
                Role::Other => {}
                Role::Asked(place) => tally.counts[place] += 1.0,
            }
            tally.length += 1.0;
        });
        tally
    }

    fn role_of(&self, word: &str) -> Role {
        let Some(stem) = stem(word) else {
            return Role::Grammar;
        };
        let place = self.words.iter().position(|asked| asked.stem == stem);
        place.map_or(Role::Other, Role::Asked)
    }

    /// A text is read under its task's `title`. A word that is only `elsewhere` on that task counts for a little.
    pub fn likeness(&self, text: &Tally, title: &Tally, elsewhere: &Tally) -> Likeness {
        let length = 1.0 - LENGTH_BIAS + LENGTH_BIAS * text.length / USUAL_LENGTH;
        let mut score = 0.0;
        let mut found = Vec::new();
        for (place, word) in self.words.iter().enumerate() {
            let count = text.counts[place] / length + title.counts[place];
            if count > 0.0 {
                score += word.weight * count / (count + SATURATION);
                found.push(word);
            } else if elsewhere.counts[place] > 0.0 {
                score += word.weight * ELSEWHERE;
            }
        }
        found.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let whole = weight_of(&self.words).max(f32::EPSILON);
        let telling = || found.iter().copied().filter(|word| !word.is_common);
        let is_leading = |word: &&Word| word.is_leading;
        let leading = weight_of(self.words.iter().filter(is_leading)).max(f32::EPSILON);
        Likeness {
            score: score / whole,
            share: weight_of(found.iter().copied()) / whole,
            leading_share: weight_of(found.iter().copied().filter(is_leading)) / leading,
            telling: count_of(telling()),
            leading_telling: count_of(telling().filter(is_leading)),
            surprise: weight_of(telling()) - self.texts.ln(),
            words: found.iter().map(|word| word.typed.clone()).collect(),
        }
    }
}

fn weight_of<'a>(words: impl IntoIterator<Item = &'a Word>) -> f32 {
    words.into_iter().map(|word| word.weight).sum()
}

fn count_of<'a>(words: impl Iterator<Item = &'a Word>) -> usize {
    HashSet::<usize>::from_iter(words.map(|word| word.compound)).len()
}
