//! Asking the index which tasks and notes have a question's words. It holds old texts too, so it only proposes.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use uuid::Uuid;

use crate::engine::Reader;
use crate::search::{Question, Shelf};

/// So many of a word's newest events are read on each shelf, which also tells about how many it has.
const SAMPLE: usize = 200;

/// The bounds that keep a look-up quick in a large store.
pub struct Reach {
    pub shelves: &'static [Shelf],
    /// How many events are read beyond the samples. The rarest words get them first.
    pub events: usize,
    /// How many tasks and notes are proposed.
    pub subjects: usize,
}

/// The events on one shelf that have one word.
struct Uses {
    word: usize,
    shelf: Shelf,
    /// The newest first.
    places: Vec<i64>,
    /// How many there are. It is an estimate when `places` is a sample.
    count: f32,
}

/// Weighs the question's words by the store, and returns the subjects that have most of that weight in one event.
pub fn propose(r: &Reader, question: &mut Question, reach: &Reach) -> Result<Vec<Uuid>> {
    if question.words.is_empty() {
        return Ok(Vec::new());
    }
    let mut texts = 0.0;
    let mut all = Vec::new();
    for &shelf in reach.shelves {
        let (_, on_shelf) = sample(r, shelf, "", 5 * SAMPLE)?;
        texts += on_shelf;
        for (word, asked) in question.words.iter().enumerate().filter(|_| on_shelf > 0.0) {
            let (places, count) = sample(r, shelf, &asked.stem, SAMPLE)?;
            all.push(Uses {
                word,
                shelf,
                places,
                count,
            });
        }
    }
    read_rarest(r, question, &mut all, reach.events)?;
    let mut texts_with_each = vec![0.0; question.words.len()];
    for uses in &all {
        texts_with_each[uses.word] += uses.count;
    }
    question.weigh(texts, &texts_with_each);
    best_subjects(r, question, &all, reach.subjects)
}

/// The newest events with a stem, and how many there are if the older ones have it as often.
fn sample(r: &Reader, shelf: Shelf, stem: &str, most: usize) -> Result<(Vec<i64>, f32)> {
    let places = r.store.places_with(shelf, stem, most)?;
    let count = match places[..] {
        [newest, .., oldest] if places.len() == most => {
            most as f32 * newest as f32 / (newest - oldest + 1) as f32
        }
        _ => places.len() as f32,
    };
    Ok((places, count))
}

/// Replaces samples with the whole, while there is `room`.
fn read_rarest(r: &Reader, question: &Question, all: &mut [Uses], mut room: usize) -> Result<()> {
    all.sort_by(|a, b| a.count.total_cmp(&b.count));
    for uses in all.iter_mut().filter(|uses| uses.places.len() == SAMPLE) {
        if room <= SAMPLE {
            break;
        }
        let stem = &question.words[uses.word].stem;
        (uses.places, uses.count) = sample(r, uses.shelf, stem, room)?;
        room -= uses.places.len();
    }
    Ok(())
}

fn best_subjects(r: &Reader, question: &Question, all: &[Uses], most: usize) -> Result<Vec<Uuid>> {
    let mut weights = HashMap::<i64, f32>::new();
    for uses in all {
        for place in &uses.places {
            *weights.entry(*place).or_default() += question.words[uses.word].weight;
        }
    }
    let mut events = Vec::from_iter(weights);
    let best_first = |a: &(i64, f32), b: &(i64, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    // One long task may have many of the best events.
    let enough = most.saturating_mul(20);
    if events.len() > enough {
        events.select_nth_unstable_by(enough, best_first);
        events.truncate(enough);
    }
    events.sort_unstable_by(best_first);
    let mut seen = HashSet::new();
    let mut subjects = Vec::new();
    for (place, _) in events {
        if subjects.len() == most {
            break;
        }
        subjects.extend(r.store.subject_at(place)?.filter(|id| seen.insert(*id)));
    }
    Ok(subjects)
}
