//! Each link in the docs leads to a file, and to a heading in it.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::manual::ROOT;

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let mut anchors = Vec::new();
    let mut words = String::new();
    for event in Parser::new(&text) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(words.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let address = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.to_string())
        }
        _ => None,
    };
    let addresses = Parser::new(&text).filter_map(address);
    addresses.filter(|link| !link.contains("://")).collect()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.into(),
        file => page.with_file_name(file),
    };
    target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.into()))
}

#[test]
fn no_link_is_broken() {
    let root = Path::new(ROOT);
    let files = [root.into(), root.join("docs")]
        .into_iter()
        .flat_map(|folder: PathBuf| fs::read_dir(folder).unwrap())
        .map(|file| file.unwrap().path());
    let mut count = 0;
    let mut broken = Vec::new();
    for page in files.filter(|file| file.extension().is_some_and(|ending| ending == "md")) {
        for link in links(&page) {
            count += 1;
            if !leads_somewhere(&page, &link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(count > 100 && broken.is_empty(), "{}", broken.join("\n"));
}
