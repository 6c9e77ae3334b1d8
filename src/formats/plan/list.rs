//! The tasks of a nested Markdown list.
//!
//! Any deeper indentation nests. CommonMark asks for more under `1.` than people type, and would flatten such a plan.

use serde_json::Value;

use super::{Draft, field_named};
use crate::model::error::some_of;
use crate::model::plan::FIELDS;

/// A name so like a field's is taken for a slip, even as a list item.
const SLIP: f64 = 0.9;

struct Line<'a> {
    number: usize,
    indent: usize,
    /// Without its indentation.
    text: &'a str,
    /// What follows its marker, if it is a list item.
    item: Option<&'a str>,
}

impl<'a> Line<'a> {
    fn of(number: usize, raw: &'a str) -> Line<'a> {
        let text = raw.trim();
        let lead = raw.chars().take_while(|c| c.is_whitespace());
        let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let after_marker = if after_number.len() < text.len() {
            after_number.strip_prefix(['.', ')'])
        } else {
            text.strip_prefix(['-', '*', '+', '•'])
        };
        let is_rule = text.len() > 2 && text.chars().all(|c| matches!(c, '-' | '*' | ' '));
        let item = after_marker
            .filter(|rest| !is_rule && (rest.is_empty() || rest.starts_with(char::is_whitespace)));
        Line {
            number,
            indent: lead.map(|c| if c == '\t' { 4 } else { 1 }).sum(),
            text,
            item: item.map(str::trim),
        }
    }

    fn is_fence(&self) -> bool {
        self.text.starts_with("```") || self.text.starts_with("~~~")
    }

    fn is_note(&self) -> bool {
        let lead = self
            .item
            .and_then(|item| item.split_once(": "))
            .map(|(lead, _)| lead.trim_matches('*').to_lowercase());
        matches!(lead.as_deref(), Some("note" | "notes"))
    }

    /// `name: value`. Prose and titles have colons too, so an unknown name must look like a field's.
    fn field(&self) -> Option<(&'a str, &'a str)> {
        let (name, value) = self.item.unwrap_or(self.text).split_once(':')?;
        let is_bold = name.starts_with("**");
        let name = name.trim_matches('*');
        let value = if is_bold {
            value.trim_start_matches('*')
        } else {
            value
        };
        let is_word = !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_lowercase() || c == '_' || c == '-');
        let is_slip = |field: &&str| strsim::jaro_winkler(&name.to_lowercase(), field) > SLIP;
        let is_field = field_named(name).is_some()
            || (is_word && (self.item.is_none() || name.contains('_')))
            || (!name.contains(' ') && FIELDS.iter().any(is_slip));
        (is_field && (value.is_empty() || value.starts_with(char::is_whitespace)))
            .then_some((name, value.trim()))
    }
}

pub fn has_items(text: &str) -> bool {
    text.lines().any(|line| Line::of(0, line).item.is_some())
}

/// A field whose value may go on.
struct Field {
    name: String,
    line: usize,
    values: Vec<String>,
    /// The indentation of its first line below the name.
    margin: Option<usize>,
}

impl Field {
    fn is_prose(&self) -> bool {
        matches!(field_named(&self.name), Some("description" | "acceptance"))
    }
}

struct Task {
    line: usize,
    indent: usize,
    within: Option<usize>,
    title: String,
    fields: Vec<Field>,
    description: Vec<String>,
}

#[derive(Default)]
struct Reader {
    tasks: Vec<Task>,
    /// The tasks that the next line may belong to, outermost first.
    open: Vec<usize>,
    /// While the innermost one's last field goes on, the least indentation of its next list item and its next text.
    field_goes_on: Option<(usize, usize)>,
    /// The indentation of the code fence that is open.
    fence: Option<usize>,
    outside: Vec<String>,
    ticked: Vec<String>,
}

pub(super) fn drafts(text: &str, notices: &mut Vec<String>) -> Vec<Draft> {
    let mut reader = Reader::default();
    for (raw, number) in text.lines().zip(1..) {
        reader.take(&Line::of(number, raw));
    }
    if !reader.outside.is_empty() {
        notices.push(format!(
            "left out, as it is in no list item: line {}",
            some_of(&reader.outside)
        ));
    }
    if !reader.ticked.is_empty() {
        notices.push(format!(
            "a tick closes nothing; use `td close` for the tasks on lines {}",
            some_of(&reader.ticked)
        ));
    }
    reader.tasks.into_iter().map(Task::into_draft).collect()
}

impl Reader {
    fn take(&mut self, line: &Line) {
        if let Some(fence) = self.fence {
            self.fence = self.fence.filter(|_| !line.is_fence());
            return self.describe(line, line.indent.saturating_sub(fence));
        }
        if self.continues_field(line) {
            return;
        }
        if line.text.is_empty() {
            return self.describe(line, 0);
        }
        self.open.retain(|at| self.tasks[*at].indent < line.indent);
        match (self.open.last(), line.field(), line.item) {
            (Some(at), Some((name, value)), _) => {
                let values = Vec::from_iter((!value.is_empty()).then(|| value.to_owned()));
                // A list right under `acceptance:` need not be indented.
                let is_lead_in = values.is_empty() && line.item.is_none();
                self.field_goes_on =
                    Some((line.indent + usize::from(!is_lead_in), line.indent + 1));
                self.tasks[*at].fields.push(Field {
                    name: name.into(),
                    line: line.number,
                    values,
                    margin: None,
                });
            }
            (Some(_), None, _) if line.is_note() => self.describe(line, 0),
            (_, _, Some(title)) => self.begin_task(line, title),
            _ => {
                self.fence = line.is_fence().then_some(line.indent);
                self.describe(line, 0);
            }
        }
    }

    fn continues_field(&mut self, line: &Line) -> bool {
        let least = |(item, text)| if line.item.is_some() { item } else { text };
        self.field_goes_on = self
            .field_goes_on
            .filter(|indents| line.text.is_empty() || line.indent >= least(*indents));
        let task = self
            .field_goes_on
            .and(self.open.last())
            .map(|at| &mut self.tasks[*at]);
        let Some(field) = task.and_then(|task| task.fields.last_mut()) else {
            return false;
        };
        if field.is_prose() && line.text.is_empty() {
            field.values.push(String::new());
        } else if field.is_prose() {
            let margin = *field.margin.get_or_insert(line.indent);
            field
                .values
                .push(" ".repeat(line.indent.saturating_sub(margin)) + line.text);
        } else if !line.text.is_empty() {
            field.values.push(line.item.unwrap_or(line.text).into());
        }
        true
    }

    fn begin_task(&mut self, line: &Line, text: &str) {
        let ticked = text.strip_prefix("[x]").or(text.strip_prefix("[X]"));
        if ticked.is_some() {
            self.ticked.push(line.number.to_string());
        }
        self.tasks.push(Task {
            line: line.number,
            indent: line.indent,
            within: self.open.last().copied(),
            title: ticked
                .or(text.strip_prefix("[ ]"))
                .unwrap_or(text)
                .trim()
                .into(),
            fields: Vec::new(),
            description: Vec::new(),
        });
        self.open.push(self.tasks.len() - 1);
    }

    fn describe(&mut self, line: &Line, indent: usize) {
        match self.open.last() {
            Some(at) => self.tasks[*at]
                .description
                .push(" ".repeat(indent) + line.text),
            None if line.text.is_empty() => {}
            None => self.outside.push(line.number.to_string()),
        }
    }
}

impl Task {
    fn into_draft(self) -> Draft {
        let mut merged: Vec<Field> = Vec::new();
        let prose = self.description.join("\n").trim().to_owned();
        let description = (!prose.is_empty()).then(|| Field {
            name: "description".into(),
            line: self.line,
            values: vec![prose],
            margin: None,
        });
        for field in self.fields.into_iter().chain(description) {
            let is_same =
                |earlier: &&mut Field| field_named(&earlier.name) == field_named(&field.name);
            match merged.iter_mut().find(is_same) {
                Some(earlier) => earlier.values.extend(field.values),
                None => merged.push(field),
            }
        }
        let title = ("title".to_owned(), Value::from(self.title), self.line);
        let fields = merged
            .into_iter()
            .map(|field| (field.name.clone(), value_of(&field), field.line));
        Draft {
            line: self.line,
            fields: [title].into_iter().chain(fields).collect(),
            within: self.within,
        }
    }
}

fn value_of(field: &Field) -> Value {
    if field.is_prose() {
        return field.values.join("\n").trim().into();
    }
    let bare = |value: &String| {
        let code = value
            .strip_prefix('`')
            .and_then(|rest| rest.strip_suffix('`'));
        code.filter(|code| !code.contains('`'))
            .unwrap_or(value)
            .to_owned()
    };
    match &field.values[..] {
        [] => "".into(),
        [one] => bare(one).into(),
        many => many.iter().map(bare).collect(),
    }
}
