//! A proposal or a design, cut at its main headings so that a template can add to the right one.

use serde::Serialize;

use super::markdown::{self, Fences, Line};

#[derive(Debug, Default, Serialize)]
pub struct Section {
    /// Empty for the text before the first heading.
    pub title: String,
    pub text: String,
}

pub fn split(text: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut current = Section::default();
    let mut fences = Fences::default();
    for line in markdown::prose(text).lines() {
        match (fences.read(line), markdown::heading(line)) {
            (Line::Text, Some((1 | 2, title))) if !title.is_empty() => {
                sections.push(std::mem::replace(
                    &mut current,
                    Section {
                        title: title.into(),
                        text: String::new(),
                    },
                ));
            }
            _ => current.text.extend([line, "\n"]),
        }
    }
    sections.push(current);
    for section in &mut sections {
        section.text = section.text.trim_matches('\n').to_owned();
    }
    sections.retain(|section| !section.title.is_empty() || !section.text.is_empty());
    sections
}

/// Removes the sections with one of `titles` and returns their text.
pub fn take(sections: &mut Vec<Section>, titles: &[&str]) -> String {
    let named = |section: &mut Section| {
        titles.iter().any(|title| {
            section
                .title
                .trim_end_matches([':', '?'])
                .eq_ignore_ascii_case(title)
        })
    };
    let texts = sections
        .extract_if(.., named)
        .map(|section| section.text)
        .filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join("\n\n")
}
