//! Answering a question in plain words from the whole store.

use std::collections::HashSet;

use anyhow::Result;
use uuid::Uuid;

use super::lookup::{self, Reach};
use super::meaning::{self, Sense};
use super::source::Source;
use super::{Hit, Reason, files, staleness};
use crate::engine::{App, Reader};
use crate::model::error::{self, invalid, refuse};
use crate::model::ids::TaskId;
use crate::model::manifest::Name;
use crate::model::memory::{Memory, MemoryKind};
use crate::model::note::Note;
use crate::search::{Likeness, Question, Shelf};
use crate::work::tasks::file_pattern::FilePattern;

const MOST_BYTES: usize = 4096;
/// So many tasks are read and ranked, however few are wanted.
const LEAST_RANKED: usize = 40;
const EVENTS_READ: usize = 25_000;
/// Of the tasks that have changed or linked a file, so many are read.
const MOST_ABOUT_A_FILE: usize = 300;
const RENAMES_WITHIN_SECONDS: i64 = 365 * 86_400;

// These, and the shares in `fits`, were chosen on the tuning half of `tests/data/recall.tsv`.

/// Below this, a text has the words only because it is long.
const LEAST_SCORE: f32 = 0.13;
/// A hit needs this much of the best one's score.
const LEAST_OF_BEST: f32 = 0.35;
/// A text this near in meaning fits, whatever its words.
const LEAST_NEARNESS: f32 = 0.32;
/// The model's part in a score.
const MEANING: f32 = 0.6;

pub struct Asked<'a> {
    pub text: &'a str,
    /// Only what is about this file, folder or glob.
    pub file: Option<&'a str>,
    pub most: usize,
    /// The model is left out, if there is one.
    pub words_only: bool,
}

/// The best first.
pub fn recall(app: &App, asked: &Asked) -> Result<Vec<Hit>> {
    check(asked)?;
    let file = asked.file.map(|typed| FilePattern::typed(app, typed));
    let file = file.transpose()?;
    let names = file.map(|file| with_earlier_names(app, file)).transpose()?;
    let names = names.unwrap_or_default();
    let wants_model = !asked.words_only && !asked.text.trim().is_empty();
    let sense = wants_model.then(|| meaning::of(app, asked.text)).flatten();
    app.read(|r| {
        let mut question = Question::new(asked.text);
        let reach = Reach {
            shelves: Shelf::ALL,
            events: EVENTS_READ,
            subjects: asked.most.saturating_mul(3).max(LEAST_RANKED),
        };
        let mut subjects = lookup::propose(r, &mut question, &reach)?;
        if let Some(sense) = &sense {
            subjects.extend(sense.nearest(r, reach.subjects)?);
        }
        for file in &names {
            subjects.extend(proposed_for_file(r, file, &reach)?);
        }
        let judge = Judge {
            r,
            question: &question,
            sense: sense.as_ref(),
            names: &names,
        };
        let mut seen = HashSet::new();
        let mut hits = Vec::new();
        for subject in subjects.into_iter().filter(|id| seen.insert(*id)) {
            if let Some(source) = Source::read(r, subject)? {
                hits.extend(judge.best_of(&source)?);
            }
        }
        let best = hits.iter().map(|hit| hit.score).fold(0.0, f32::max);
        hits.retain(|hit| hit.score >= best * LEAST_OF_BEST);
        super::sort(&mut hits);
        // A superseded decision may lead to a task that has a hit of its own.
        let mut subjects = HashSet::new();
        hits.retain(|hit| subjects.insert(hit.memory.subject));
        hits.truncate(asked.most);
        staleness::mark(r, &mut hits);
        Ok(hits)
    })
}

fn check(asked: &Asked) -> Result<()> {
    if asked.text.trim().is_empty() && asked.file.is_none() {
        return Err(invalid(
            "there is no question",
            "ask one, as in `td recall \"why do uploads time out\"`, or give --file",
        ));
    }
    if asked.text.len() > MOST_BYTES {
        return Err(refuse(
            error::Reason::TooLarge,
            format!("the question is over the limit of {MOST_BYTES} bytes"),
            "ask it in a sentence or two",
        ));
    }
    Ok(())
}

fn with_earlier_names(app: &App, file: FilePattern) -> Result<Vec<FilePattern>> {
    let head = &app.head().commit;
    let earlier = match app.worktree() {
        Some(repo) if !head.is_empty() && app.root().join(&file.text).is_file() => {
            let since = app.env.time().utc().timestamp() - RENAMES_WITHIN_SECONDS;
            repo.earlier_names(head, &Name(file.text.clone().into()), since)?
        }
        _ => Vec::new(),
    };
    let earlier = earlier
        .iter()
        .map(|name| FilePattern::stored(&name.to_string()));
    Ok([file].into_iter().chain(earlier).collect())
}

/// The tasks that changed or linked it, the lessons, and whatever has the words of its name.
fn proposed_for_file(r: &Reader, file: &FilePattern, reach: &Reach) -> Result<Vec<Uuid>> {
    let mut tasks = r.store.tasks_about(file.base(), |path| file.fits(path))?;
    if tasks.len() > MOST_ABOUT_A_FILE {
        r.app.notice(format!(
            "of the {} tasks about {}, only the newest {MOST_ABOUT_A_FILE} and those with the question's words were read",
            tasks.len(),
            file.text
        ));
        tasks.truncate(MOST_ABOUT_A_FILE);
    }
    let mut subjects = Vec::from_iter(tasks.into_iter().map(Uuid::from));
    let lessons = r.store.standing_notes()?;
    subjects.extend(lessons.iter().map(|note| Uuid::from(note.id)));
    subjects.extend(lookup::propose(r, &mut Question::new(&file.text), reach)?);
    Ok(subjects)
}

struct Judge<'a> {
    r: &'a Reader<'a>,
    question: &'a Question,
    sense: Option<&'a Sense>,
    /// The file that was asked about, if any, and then its earlier names.
    names: &'a [FilePattern],
}

impl Judge<'_> {
    fn best_of(&self, source: &Source) -> Result<Option<Hit>> {
        let is_all_about_file = self.is_about_file(source)?;
        let mut fitting = Vec::new();
        let likenesses = source.likenesses(self.question);
        let knowledge = knowledge_of(source, &likenesses);
        for (place, (likeness, has_own_words)) in likenesses.into_iter().enumerate() {
            let memory = &source.memories[place];
            let is_about_file =
                is_all_about_file || files::named_in(&memory.text).any(|it| self.fits_file(it));
            if !is_about_file && !self.names.is_empty() {
                continue;
            }
            let likeness = Some(likeness).filter(|_| has_own_words).unwrap_or_default();
            let nearness = match self.sense {
                Some(sense) => sense.nearness(self.r, memory)?,
                None => None,
            };
            let by_meaning = nearness.is_some_and(|nearness| nearness >= LEAST_NEARNESS);
            if fits(&likeness) || by_meaning || is_about_file {
                let score = self.score(memory, &likeness, nearness);
                let reason = Reason {
                    words: likeness.words,
                    file: self.names.first().map(|file| file.text.clone()),
                    by_meaning,
                };
                fitting.push((place, score, reason));
            }
        }
        // The newest of equals comes first.
        fitting.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        for (place, score, reason) in fitting {
            if let Some(mut hit) = source.hit(self.r, place, score, reason)? {
                if hit.memory.kind == MemoryKind::Task {
                    hit.also = knowledge.into_iter().cloned().collect();
                }
                return Ok(Some(hit));
            }
        }
        Ok(None)
    }

    fn is_about_file(&self, source: &Source) -> Result<bool> {
        if self.names.is_empty() {
            return Ok(false);
        }
        if let Some(note) = &source.note {
            let covers = |glob| {
                self.names
                    .iter()
                    .any(|file| FilePattern::stored(glob).fits(&file.text))
            };
            return Ok(note
                .keys(Note::GLOBS)
                .any(|glob| covers(glob) || self.fits_file(glob)));
        }
        let task = self.r.load(TaskId(source.memories[0].subject))?;
        let paths = files::of_task(self.r, &task)?;
        Ok(paths.iter().any(|path| self.fits_file(path)))
    }

    fn fits_file(&self, path: &str) -> bool {
        self.names.iter().any(|file| file.fits(path))
    }

    fn score(&self, memory: &Memory, likeness: &Likeness, nearness: Option<f32>) -> f32 {
        let blended = match nearness {
            Some(nearness) => likeness.score * (1.0 - MEANING) + nearness * MEANING,
            None => likeness.score,
        };
        let for_file = if self.names.is_empty() { 0.0 } else { 0.05 };
        let worth = match memory.kind {
            kind if kind.is_knowledge() => 1.0,
            MemoryKind::Comment | MemoryKind::Log => 0.8,
            _ => 0.9,
        };
        (blended + for_file) * worth
    }
}

/// What stands of it, the likeliest first, and of equals the newest.
fn knowledge_of<'a>(source: &'a Source, likenesses: &[(Likeness, bool)]) -> Vec<&'a Memory> {
    let mut all = Vec::from_iter(source.memories.iter().zip(likenesses).rev());
    all.retain(|(memory, _)| memory.kind.is_knowledge() && memory.superseded_by.is_none());
    all.sort_by(|(_, (a, _)), (_, (b, _))| b.score.total_cmp(&a.score));
    all.into_iter().map(|(memory, _)| memory).collect()
}

/// Whether the shared words are more than chance.
fn fits(likeness: &Likeness) -> bool {
    let least_share = match likeness.telling {
        0 => 0.6,
        // In a small store, one rare word is seldom shared by chance.
        1 if likeness.surprise > 1.5 => 0.18,
        1 => 0.33,
        2 => 0.2,
        _ => 0.13,
    };
    likeness.share >= least_share && likeness.score >= LEAST_SCORE
}
