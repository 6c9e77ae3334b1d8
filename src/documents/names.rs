//! Names that become folders, and names that must be unique in a document.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::paths::split_key;
use crate::model::error::invalid;

/// Of a name that is made from a title.
const LONGEST: usize = 100;
const LONGEST_NAME: usize = 200;

fn is_kebab(name: &str) -> bool {
    let word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    name.len() <= LONGEST_NAME && name.split('-').all(word)
}

/// Whether a change can have this key. OpenSpec works with nearly any folder, though it makes only kebab names.
pub fn is_change(key: &str) -> bool {
    let (package, name) = split_key(key);
    let is_folder = |part: &str| {
        !["", ".", ".."].contains(&part) && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    package.split_terminator('/').chain([name]).all(is_folder)
        && !name.starts_with('.')
        && name != "archive"
}

/// What follows the `2026-01-02-` that begins the name of an archived change's folder.
pub fn after_date(name: &str) -> Option<&str> {
    let (date, rest) = name.split_at_checked("2026-01-02-".len())?;
    chrono::NaiveDate::parse_from_str(date, "%Y-%m-%d-")
        .ok()
        .map(|_| rest)
}

fn is_capability(name: &str) -> bool {
    name.len() <= 2 * LONGEST && name.split('/').all(is_kebab)
}

/// Whether an imported capability can keep its folder, whatever the style of its name.
pub fn is_safe_folder(name: &str) -> bool {
    name.split('/').all(|part| {
        !part.is_empty()
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || "\\:".contains(c))
    })
}

fn suggestion(name: &str, fallback: &str) -> String {
    Some(slug(name))
        .filter(|slug| is_kebab(slug) && is_change(slug))
        .unwrap_or_else(|| fallback.into())
}

/// For a new change.
pub fn check_change(key: &str) -> Result<()> {
    let (_, name) = split_key(key);
    match name {
        "archive" => Err(invalid(
            "`archive` is the folder of finished changes",
            "choose another name",
        )),
        _ if is_kebab(name) && is_change(key) => Ok(()),
        _ => Err(invalid(
            format!("{key:?} cannot name a change"),
            format!(
                "use up to {LONGEST_NAME} lower-case letters, digits and single hyphens, such as `{}`",
                suggestion(name, "add-export")
            ),
        )),
    }
}

pub fn check_capability(name: &str) -> Result<()> {
    if is_capability(name) {
        return Ok(());
    }
    Err(invalid(
        format!("{name:?} cannot name a capability"),
        format!(
            "use lower-case letters, digits and single hyphens, with `/` to nest, such as `{}`",
            suggestion(name, "notes/export")
        ),
    ))
}

/// The words of `title` in lower case, joined by hyphens, short enough for any file system.
fn slug(title: &str) -> String {
    let mut slug = String::new();
    for word in title
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        if slug.is_empty() {
            slug.push_str(&word[..word.floor_char_boundary(LONGEST)]);
        } else if slug.len() + word.len() < LONGEST {
            slug.push('-');
            slug.push_str(word);
        } else {
            break;
        }
    }
    slug
}

/// Gives the capabilities of one change their folders. Ask oldest first: the older one keeps a contested name.
#[derive(Default)]
pub struct Folders(HashSet<String>);

impl Folders {
    pub fn assign(&mut self, id: &str, chosen: Option<&str>, first_title: &str) -> String {
        // A name from another clone was never checked here, and it is about to become a path.
        let mut name = match chosen {
            Some(name) if is_safe_folder(name) => name.to_owned(),
            other => slug(other.unwrap_or(first_title)),
        };
        if name.is_empty() {
            name = slug(id);
        }
        while !self.0.insert(name.clone()) {
            name = format!("{name}-{}", slug(id.trim_start_matches("td-")));
        }
        name
    }
}

/// Numbers repeated headings. OpenSpec compares them without regard to case.
#[derive(Default)]
pub struct Headings(HashMap<String, usize>);

impl Headings {
    pub fn unique(&mut self, name: &str) -> String {
        let mut candidate = name.to_owned();
        while self.0.contains_key(&candidate.to_lowercase()) {
            let uses = self.0.entry(name.to_lowercase()).or_insert(1);
            *uses += 1;
            candidate = format!("{name} ({uses})");
        }
        self.0.insert(candidate.to_lowercase(), 1);
        candidate
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_safe_and_distinct() {
        let mut folders = Folders::default();
        assert_eq!(
            folders.assign("td-000001", None, "CSV export!"),
            "csv-export"
        );
        assert_eq!(
            folders.assign("td-000002", None, "csv Export"),
            "csv-export-000002"
        );
        assert_eq!(folders.assign("td-000003", Some("../../etc"), "x"), "etc");
        assert_eq!(folders.assign("td-000004", None, "???"), "td-000004");
        assert_eq!(
            folders.assign("td-000005", Some("notes/export"), "x"),
            "notes/export"
        );
        assert_eq!(
            folders.assign("td-000006", None, &"я".repeat(300)),
            "я".repeat(50)
        );
    }

    #[test]
    fn a_numbered_heading_never_meets_a_typed_one() {
        let mut headings = Headings::default();
        let names = ["A", "A (2)", "a", "A (3)"].map(|name| headings.unique(name));
        assert_eq!(names, ["A", "A (2)", "a (3)", "A (3) (2)"]);
    }
}
