//! What other tasks know that bears on this one. Nobody asked for it, so in doubt it is left out.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use uuid::Uuid;

use super::lookup::{self, Reach};
use super::source::Source;
use super::{Hit, Reason, files, staleness};
use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::model::memory::{Memory, MemoryKind};
use crate::model::task::Task;
use crate::search::{Likeness, Question, Shelf};

const MOST: usize = 3;
const MOST_WORDS: usize = 32;
/// What a word of the description counts for, beside one of the title.
const DESCRIPTION_EMPHASIS: f32 = 0.3;
/// A task that says less than this beyond its title is a label, and no account.
const LEAST_ACCOUNT_BYTES: usize = 120;
const MOST_FILES: usize = 20;
/// A file that more tasks have changed, such as a lock file, says nothing of what they have in common.
const MOST_TASKS_ON_A_FILE: usize = 8;
/// Beyond so many tasks, a shared file needs a shared word too.
const FEW_TASKS_ON_A_FILE: usize = 3;

const REACH: Reach = Reach {
    shelves: &[Shelf::Records, Shelf::Reasons, Shelf::DeadEnds],
    events: 6_000,
    subjects: 16,
};

/// `is_shown` says whether the page has an entry already, by its id.
pub fn for_task(r: &Reader, task: &Task, is_shown: impl Fn(&str) -> bool) -> Result<Vec<Hit>> {
    let own = Memory::of_task(task);
    let parts = [(task.shown_title(), 1.0), (&own.text, DESCRIPTION_EMPHASIS)];
    let mut question = Question::of_parts(&parts, MOST_WORDS);
    let mut subjects = lookup::propose(r, &mut question, &REACH)?;
    let mut paths = BTreeSet::from_iter(files::named_in(&own.text).map(String::from));
    paths.extend(files::of_task(r, task)?);
    let neighbours = neighbours(r, task, &paths)?;
    subjects.extend(neighbours.keys().copied().map(Uuid::from));

    let mut seen = HashSet::from([Uuid::from(task.id)]);
    let mut hits = Vec::new();
    for subject in subjects.into_iter().filter(|id| seen.insert(*id)) {
        let Some(source) = Source::read(r, subject)?.filter(|source| source.note.is_none()) else {
            continue;
        };
        let neighbour = neighbours.get(&TaskId(subject));
        for (place, (likeness, has_own_words)) in
            source.likenesses(&question).into_iter().enumerate()
        {
            let memory = &source.memories[place];
            let is_new = !memory.entry.as_deref().is_some_and(&is_shown);
            if !is_new || memory.superseded_by.is_some() || !is_worth_telling(&source, memory, &own)
            {
                continue;
            }
            let named = files::named_in(&memory.text).find(|name| paths.contains(*name));
            let file = match neighbour {
                _ if !memory.kind.is_knowledge() => None,
                _ if named.is_some() => named.map(String::from),
                Some(shared) if shared.is_rare || likeness.telling > 0 => Some(shared.path.clone()),
                _ => None,
            };
            if file.is_none() && !bears(&likeness, memory.kind) {
                continue;
            }
            let for_file = if file.is_some() { 0.2 } else { 0.0 };
            let worth = if memory.kind.is_knowledge() && has_own_words {
                1.0
            } else {
                0.5
            };
            let score = (likeness.score + for_file) * worth;
            let reason = Reason {
                words: likeness.words,
                file,
                by_meaning: false,
            };
            hits.extend(source.hit(r, place, score, reason)?);
        }
    }
    super::sort(&mut hits);
    let mut texts = HashSet::new();
    hits.retain(|hit| texts.insert(hit.memory.text.clone()));
    hits.truncate(MOST);
    staleness::mark(r, &mut hits);
    Ok(hits)
}

/// Besides knowledge, a finished task that says more than its title. A copy of this task tells it nothing.
fn is_worth_telling(source: &Source, memory: &Memory, own: &Memory) -> bool {
    let is_finished = source
        .task
        .as_ref()
        .is_some_and(|task| !task.is_unfinished());
    let is_account =
        memory.text.len() >= source.title().len() + LEAST_ACCOUNT_BYTES && memory.text != own.text;
    memory.kind.is_knowledge() || (memory.kind == MemoryKind::Task && is_finished && is_account)
}

fn bears(likeness: &Likeness, kind: MemoryKind) -> bool {
    let Likeness {
        telling,
        leading_telling: in_title,
        surprise,
        ..
    } = *likeness;
    // A task's own text is long, and so shares some words with most.
    if !kind.is_knowledge() {
        let has_much_of_title = in_title >= 2 && likeness.leading_share >= 0.5;
        return has_much_of_title && telling >= 3 && likeness.score >= 0.34;
    }
    let least_surprise = if likeness.leading_share >= 0.75 {
        1.0
    } else {
        2.8
    };
    let has_much_of_title =
        in_title >= 2 && likeness.leading_share >= 0.36 && surprise >= least_surprise;
    let has_much_of_all = telling >= 3 && likeness.share >= 0.33;
    let has_rare_words = telling >= 2 && surprise >= 5.0 && likeness.share >= 0.12;
    has_much_of_title || has_much_of_all || has_rare_words
}

struct SharedFile {
    path: String,
    is_rare: bool,
}

/// The other tasks that have changed or linked one of the files.
fn neighbours(
    r: &Reader,
    task: &Task,
    paths: &BTreeSet<String>,
) -> Result<HashMap<TaskId, SharedFile>> {
    let mut found = HashMap::<_, SharedFile>::new();
    for path in paths.iter().take(MOST_FILES) {
        let mut others = r.store.tasks_on_file(path, MOST_TASKS_ON_A_FILE + 2)?;
        others.retain(|other| *other != task.id);
        if others.len() > MOST_TASKS_ON_A_FILE {
            continue;
        }
        let is_rare = others.len() <= FEW_TASKS_ON_A_FILE;
        for other in others {
            if found
                .get(&other)
                .is_none_or(|known| is_rare && !known.is_rare)
            {
                let path = path.clone();
                found.insert(other, SharedFile { path, is_rare });
            }
        }
    }
    Ok(found)
}
