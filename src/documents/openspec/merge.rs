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
    lines::section(&lines::read(main), "Requirements")
        .map(lines::blocks)
        .unwrap_or_default()
}

/// A main spec, cut around its `## Requirements` section.
struct MainSpec<'a> {
    before: &'a [Line<'a>],
    /// With its heading. Empty when there is no such section.
    section: &'a [Line<'a>],
    after: &'a [Line<'a>],
}

impl<'a> MainSpec<'a> {
    fn of(lines: &'a [Line<'a>]) -> Self {
        let is_start = |line: &Line| {
            line.title(2)
                .is_some_and(|title| title.eq_ignore_ascii_case("Requirements"))
        };
        let (before, rest) = lines.split_at(lines.iter().position(is_start).unwrap_or(lines.len()));
        let (section, after) = rest.split_at(lines::sections(rest).next().map_or(0, <[Line]>::len));
        MainSpec {
            before,
            section,
            after,
        }
    }

    fn outside(&self) -> impl Iterator<Item = &Line<'a>> {
        self.before.iter().chain(self.after)
    }

    /// The text between the section's heading and its first requirement.
    fn intro(&self) -> String {
        let intro = self
            .section
            .iter()
            .skip(1)
            .take_while(|line| line.requirement().is_none());
        lines::join(&intro.copied().collect::<Vec<_>>())
    }

    /// Whether it has text besides its Purpose and its requirements.
    fn has_other_text(&self) -> bool {
        let is_other_section = |line: &Line| {
            line.title(2)
                .is_some_and(|title| !title.eq_ignore_ascii_case("Purpose"))
        };
        self.outside().any(is_other_section) || !self.intro().is_empty()
    }

    /// Its text with `blocks` in the place of its requirements.
    fn with(&self, blocks: Vec<Block>) -> String {
        let heading = self
            .section
            .first()
            .map_or("## Requirements", |line| line.text);
        let mut parts = vec![lines::join(self.before), heading.into(), self.intro()];
        parts.extend(blocks.into_iter().map(|block| block.text));
        parts.push(lines::join(self.after));
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }
}

pub fn merge(
    change: &str,
    files: &Texts,
    delta: &Delta,
    main: Option<&str>,
) -> Result<Merged, Problem> {
    let refuse = |message: &str| delta.problem(Level::Merge, "", None, message.into());
    let mut merged = Merged::default();
    let old = main.map_or_else(|| skeleton(change, delta, &mut merged.notes), String::from);
    let old_lines = lines::read(&old);
    let spec = MainSpec::of(&old_lines);
    let mut blocks = lines::blocks(spec.section);
    if let Some(stray) = spec.outside().find(|line| line.requirement().is_some()) {
        let number = stray.number;
        return Err(refuse(&format!(
            "line {number} of the main spec is a requirement outside `## Requirements`"
        )));
    }
    if Delta::parse("", &old).has_sections {
        return Err(refuse(
            "the main spec has a delta section, such as `## ADDED Requirements`",
        ));
    }
    if let Some(twice) = blocks
        .iter()
        .find(|a| blocks.iter().any(|b| a.name == b.name && a.line > b.line))
    {
        return Err(refuse(&format!(
            "the main spec has \"{}\" twice",
            twice.name
        )));
    }
    // Each step passes over what the main spec shows as done already.
    rename(delta, &mut blocks, &mut merged)?;
    remove(delta, &mut blocks, &mut merged)?;
    modify(delta, &mut blocks, &mut merged)?;
    add(delta, &mut blocks, &mut merged)?;

    if blocks.is_empty() {
        if !declares(files, "retire_capabilities") {
            let fix = "set `retire_capabilities: true` in .openspec.yaml to delete the spec";
            return Err(refuse(&format!("no requirement would be left: {fix}")));
        }
        if spec.has_other_text() {
            return Err(refuse(
                "the main spec has text besides its Purpose and requirements: move that before retiring it",
            ));
        }
        return Ok(merged);
    }
    let text = spec.with(blocks);
    let mut lines = lines::read(&text);
    lines.dedup_by(|a, b| a.text.is_empty() && b.text.is_empty() && !a.fenced);
    check(delta, &lines)?;
    let ending = usual_line_ending(&old);
    let unchanged = merged.totals == Totals::default();
    merged.text = Some(if unchanged {
        old
    } else {
        lines.iter().flat_map(|line| [line.text, ending]).collect()
    });
    Ok(merged)
}

fn usual_line_ending(text: &str) -> &'static str {
    let crlf = text.matches("\r\n").count();
    if crlf > 0 && crlf * 2 >= text.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    }
}

fn skeleton(change: &str, delta: &Delta, notes: &mut Vec<String>) -> String {
    let breaks_out = |line: &Line| line.title(1).is_some() || line.requirement().is_some();
    let mut purpose = delta.purpose.clone();
    if purpose.is_empty()
        || purpose.contains("<!--")
        || lines::read(&purpose).iter().any(breaks_out)
    {
        purpose =
            format!("TBD - created by archiving change {change}. Update Purpose after archive.");
        if !delta.added.is_empty() {
            notes.push(format!(
                "{} got a placeholder Purpose: write one in its main spec",
                delta.capability
            ));
        }
    }
    format!(
        "# {} Specification\n\n## Purpose\n{purpose}\n\n## Requirements\n",
        delta.capability
    )
}

fn refusal(delta: &Delta, name: &str, line: usize, fault: &str) -> Problem {
    delta.problem(
        Level::Merge,
        name,
        Some(line),
        format!("\"{name}\" {fault}"),
    )
}

/// Where the requirement `name` is. A name that differs only in case or spacing is refused.
fn find(
    delta: &Delta,
    blocks: &[Block],
    name: &str,
    line: usize,
) -> Result<Option<usize>, Problem> {
    if let Some(exact) = blocks.iter().position(|block| block.name == name) {
        return Ok(Some(exact));
    }
    match blocks.iter().find(|block| lines::alike(&block.name, name)) {
        Some(near) => Err(refusal(
            delta,
            name,
            line,
            &format!("is spelled \"{}\" in the main spec", near.name),
        )),
        None => Ok(None),
    }
}

fn rename(delta: &Delta, blocks: &mut Vec<Block>, merged: &mut Merged) -> Result<(), Problem> {
    for (from, to) in &delta.renamed {
        let has = |name: &str| blocks.iter().any(|block| block.name == name);
        if !has(&from.name) && has(&to.name) {
            continue;
        }
        let at = find(delta, blocks, &from.name, from.line)?
            .ok_or_else(|| refusal(delta, &from.name, from.line, "is not in the main spec"))?;
        let mut block = blocks.remove(at);
        if from.name == to.name || find(delta, blocks, &to.name, to.line)?.is_some() {
            return Err(refusal(
                delta,
                &to.name,
                to.line,
                "is in the main spec already",
            ));
        }
        block.text.replace_range(
            ..block.text.find('\n').unwrap_or(block.text.len()),
            &format!("### Requirement: {}", to.name),
        );
        blocks.insert(
            at,
            Block {
                name: to.name.clone(),
                ..block
            },
        );
        merged.totals.renamed += 1;
    }
    Ok(())
}

fn remove(delta: &Delta, blocks: &mut Vec<Block>, merged: &mut Merged) -> Result<(), Problem> {
    for each in &delta.removed {
        if let Some(at) = find(delta, blocks, &each.name, each.line)? {
            blocks.remove(at);
            merged.totals.removed += 1;
        } else {
            merged.notes.push(format!(
                "\"{}\" was not in {}, so it was not removed",
                each.name, delta.capability
            ));
        }
    }
    Ok(())
}

fn modify(delta: &Delta, blocks: &mut [Block], merged: &mut Merged) -> Result<(), Problem> {
    for block in &delta.modified {
        let at = find(delta, blocks, &block.name, block.line)?
            .ok_or_else(|| refusal(delta, &block.name, block.line, "is not in the main spec"))?;
        if let Some(problem) = delta.loss(Level::Merge, block, &blocks[at]) {
            return Err(problem);
        }
        merged.totals.modified += usize::from(blocks[at].text != block.text);
        blocks[at] = block.clone();
    }
    Ok(())
}

fn add(delta: &Delta, blocks: &mut Vec<Block>, merged: &mut Merged) -> Result<(), Problem> {
    for block in &delta.added {
        match find(delta, blocks, &block.name, block.line)? {
            Some(at) if blocks[at].text == block.text => {}
            Some(_) => {
                return Err(refusal(
                    delta,
                    &block.name,
                    block.line,
                    "is in the main spec already, with other text",
                ));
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
        return Err(delta.problem(
            Level::Merge,
            "",
            None,
            "the main spec has no Purpose".into(),
        ));
    }
    let mut owner = "";
    for part in lines::section(lines, "Requirements")
        .unwrap_or_default()
        .chunk_by(|_, next| next.title(3).is_none())
    {
        owner = part[0].requirement().unwrap_or(owner);
        if part[0].title(3).is_some() && !lines::has_scenario(part) {
            let message = format!(
                "`{}` would be a requirement with no scenario in the main spec",
                part[0].text
            );
            return Err(delta.problem(Level::Merge, owner, None, message));
        }
    }
    Ok(())
}
