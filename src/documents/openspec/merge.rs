//! A valid delta and a main spec in, the new main spec out, in the bytes that `openspec archive` writes.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::delta::Delta;
use super::files::{Texts, declares};
use super::lines::{self, Block, Line};
use super::problem::{Level, Problem};

#[derive(Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct Totals {
    pub added: usize,
    pub modified: usize,
    pub removed: usize,
    pub renamed: usize,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, more: Totals) {
        self.added += more.added;
        self.modified += more.modified;
        self.removed += more.removed;
        self.renamed += more.renamed;
    }
}

#[derive(Default)]
pub struct Merged {
    /// None when the capability has no spec afterwards.
    pub text: Option<String>,
    pub totals: Totals,
    pub notes: Vec<String>,
}

pub(super) fn requirements(main: &str) -> Vec<Block> {
    lines::section(&lines::read(main), "Requirements").map(lines::blocks).unwrap_or_default()
}

pub fn merge(change: &str, files: &Texts, delta: &Delta, main: Option<&str>) -> Result<Merged, Problem> {
    let refuse = |message: String| delta.problem(Level::Merge, "", None, message);
    let mut merged = Merged::default();
    let old = main.map_or_else(|| skeleton(change, delta, &mut merged.notes), String::from);
    let lines = lines::read(&old);
    let start = lines
        .iter()
        .position(|line| line.title(2).is_some_and(|title| title.eq_ignore_ascii_case("Requirements")));
    let (head, rest) = lines.split_at(start.unwrap_or(lines.len()));
    let (body, tail) = rest.split_at(lines::sections(rest).next().map_or(0, <[Line]>::len));
    let mut blocks = lines::blocks(body);
    if let Some(stray) = head.iter().chain(tail).find(|line| line.requirement().is_some()) {
        return Err(refuse(format!(
            "line {} of the main spec is a requirement outside `## Requirements`",
            stray.number
        )));
    }
    if Delta::parse("", &old).has_sections {
        return Err(refuse("the main spec has a delta section, such as `## ADDED Requirements`".into()));
    }
    if let Some(twice) = blocks.iter().find(|a| blocks.iter().any(|b| a.name == b.name && a.line > b.line)) {
        return Err(refuse(format!("the main spec has \"{}\" twice", twice.name)));
    }
    apply(delta, &mut blocks, &mut merged)?;

    let intro =
        body.iter().skip(1).take_while(|line| line.requirement().is_none()).copied().collect::<Vec<_>>();
    if blocks.is_empty() {
        if !declares(files, "retire_capabilities") {
            let fix = "set `retire_capabilities: true` in .openspec.yaml to delete the spec";
            return Err(refuse(format!("no requirement would be left: {fix}")));
        }
        let other_section =
            |line: &Line| line.title(2).is_some_and(|title| !title.eq_ignore_ascii_case("Purpose"));
        if head.iter().chain(tail).any(other_section) || !lines::join(&intro).is_empty() {
            return Err(refuse(
                "the main spec has text besides its Purpose and requirements: move that before retiring it"
                    .into(),
            ));
        }
        return Ok(merged);
    }
    let mut parts = vec![
        lines::join(head),
        body.first().map_or("## Requirements", |line| line.text).into(),
        lines::join(&intro),
    ];
    parts.extend(blocks.into_iter().map(|block| block.text).chain([lines::join(tail)]));
    parts.retain(|part| !part.is_empty());
    let text = parts.join("\n\n");
    let mut lines = lines::read(&text);
    lines.dedup_by(|a, b| a.text.is_empty() && b.text.is_empty() && !a.fenced);
    check(delta, &lines)?;
    let crlf = old.matches("\r\n").count();
    let ending = if crlf > 0 && crlf * 2 >= old.matches('\n').count() { "\r\n" } else { "\n" };
    let unchanged = merged.totals == Totals::default();
    merged.text = Some(if unchanged {
        old.clone()
    } else {
        lines.iter().flat_map(|line| [line.text, ending]).collect()
    });
    Ok(merged)
}

fn skeleton(change: &str, delta: &Delta, notes: &mut Vec<String>) -> String {
    let breaks_out = |line: &Line| line.title(1).is_some() || line.requirement().is_some();
    let mut purpose = delta.purpose.clone();
    if purpose.is_empty() || purpose.contains("<!--") || lines::read(&purpose).iter().any(breaks_out) {
        purpose = format!("TBD - created by archiving change {change}. Update Purpose after archive.");
        notes.extend(
            (!delta.added.is_empty()).then(|| {
                format!("{} got a placeholder Purpose: write one in its main spec", delta.capability)
            }),
        );
    }
    format!("# {} Specification\n\n## Purpose\n{purpose}\n\n## Requirements\n", delta.capability)
}

/// A step that the main spec shows as already taken is passed over.
fn apply(delta: &Delta, blocks: &mut Vec<Block>, merged: &mut Merged) -> Result<(), Problem> {
    let refuse = |name: &str, line, fault: &str| {
        delta.problem(Level::Merge, name, Some(line), format!("\"{name}\" {fault}"))
    };
    let find = |blocks: &[Block], name: &str, line| match blocks.iter().position(|block| block.name == name) {
        None => match blocks.iter().find(|block| lines::alike(&block.name, name)) {
            Some(near) => Err(refuse(name, line, &format!("is spelled \"{}\" in the main spec", near.name))),
            None => Ok(None),
        },
        exact => Ok(exact),
    };
    for (from, to) in &delta.renamed {
        if !blocks.iter().any(|block| block.name == from.name)
            && blocks.iter().any(|block| block.name == to.name)
        {
            continue;
        }
        let at = find(blocks, &from.name, from.line)?
            .ok_or_else(|| refuse(&from.name, from.line, "is not in the main spec"))?;
        let mut block = blocks.remove(at);
        if from.name == to.name || find(blocks, &to.name, to.line)?.is_some() {
            return Err(refuse(&to.name, to.line, "is in the main spec already"));
        }
        block.text.replace_range(
            ..block.text.find('\n').unwrap_or(block.text.len()),
            &format!("### Requirement: {}", to.name),
        );
        blocks.insert(at, Block { name: to.name.clone(), ..block });
        merged.totals.renamed += 1;
    }
    for each in &delta.removed {
        if let Some(at) = find(blocks, &each.name, each.line)? {
            blocks.remove(at);
            merged.totals.removed += 1;
        } else {
            merged
                .notes
                .push(format!("\"{}\" was not in {}, so it was not removed", each.name, delta.capability));
        }
    }
    for block in &delta.modified {
        let at = find(blocks, &block.name, block.line)?
            .ok_or_else(|| refuse(&block.name, block.line, "is not in the main spec"))?;
        if let Some(problem) = delta.loss(Level::Merge, block, &blocks[at]) {
            return Err(problem);
        }
        merged.totals.modified += usize::from(blocks[at].text != block.text);
        blocks[at] = block.clone();
    }
    for block in &delta.added {
        match find(blocks, &block.name, block.line)? {
            Some(at) if blocks[at].text == block.text => {}
            Some(_) => {
                return Err(refuse(&block.name, block.line, "is in the main spec already, with other text"));
            }
            None => {
                blocks.push(block.clone());
                merged.totals.added += 1;
            }
        }
    }
    Ok(())
}

/// The merged spec must be one that OpenSpec accepts. It reads every `### ` heading there as a requirement.
fn check(delta: &Delta, lines: &[Line]) -> Result<(), Problem> {
    if lines::section(lines, "Purpose").is_none_or(|purpose| lines::join(purpose).is_empty()) {
        return Err(delta.problem(Level::Merge, "", None, "the main spec has no Purpose".into()));
    }
    let mut owner = "";
    for part in
        lines::section(lines, "Requirements").unwrap_or_default().chunk_by(|_, next| next.title(3).is_none())
    {
        owner = part[0].requirement().unwrap_or(owner);
        if part[0].title(3).is_some() && !lines::has_scenario(part) {
            let message =
                format!("`{}` would be a requirement with no scenario in the main spec", part[0].text);
            return Err(delta.problem(Level::Merge, owner, None, message));
        }
    }
    Ok(())
}
