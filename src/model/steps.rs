//! A task's plan: its steps in the order that they are to be done.

use super::entry::Entry;
use super::event::kind;
use super::story::Story;
use super::values::words;

words!(StepStatus, "step status", {
    Pending => "pending",
    Done => "done",
    Failed => "failed",
    Dropped => "dropped",
});

pub fn is_pending(step: &Entry) -> bool {
    step.state == StepStatus::Pending.as_str()
}

impl Story {
    /// Each step names the one that it went `before` or `after`; any other goes last.
    pub fn plan(&self) -> Vec<&Entry> {
        let mut steps: Vec<&Entry> = Vec::new();
        for step in self.of_kind(kind::STEP) {
            let place_of = |key| {
                let other = uuid::Uuid::try_parse(step.detail_text(key)).ok()?;
                steps.iter().position(|known| known.event == other)
            };
            let place = place_of("before").or(place_of("after").map(|place| place + 1));
            steps.insert(place.unwrap_or(steps.len()), step);
        }
        steps
    }

    pub fn top_step(&self) -> Option<&Entry> {
        self.plan().into_iter().find(|step| is_pending(step))
    }

    /// The plan's first pending step, else the first thing that a handoff left and no step has done.
    pub fn next_step(&self) -> Option<String> {
        self.top_step().map(|step| step.text.clone()).or_else(|| self.remaining().items.into_iter().next())
    }
}
