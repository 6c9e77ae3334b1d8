use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::checklist::{self, Item};
use super::deltas::{self, Parts};
use super::frame;
use crate::documents::kind::Kind;
use crate::model::layout::{Block, Layout, Role};

#[test]
fn boxes_are_counted_as_openspec_counts_them() {
    let count = |text| {
        checklist::parse(text, false)
            .blocks
            .iter()
            .filter(|block| block.role != Role::Text)
            .count()
    };
    assert_eq!(
        count("- [ ] a\n\t* [X] b\n+[~] c\n1) [] d\n```\n- [ ] e\n```\n<!--\n2. [1] f\n-->"),
        6
    );
    assert_eq!(
        count("> - [ ] a\n- [xx] b\n- [td-87cb57]\n[ ] c\n- [x](link)\n- [x][ref]\n"),
        0
    );
}

/// Text made of the pieces that the parsers react to. The plainest come first, as a failure shrinks towards them.
fn any_text() -> impl Strategy<Value = String> {
    let pieces = "a|\n|\n|\n|\r\n|\r| |\t|\u{a0}|\u{feff}|é|#|## |### Requirement: |#### |\
        ## RENAMED Requirements\n|- FROM: `|- TO: `|- |1. |[ ]|[x]|[|]|1.2|```|~~~|`|<!--|-->|---\n";
    let pieces: Vec<_> = pieces.split('|').collect();
    vec(select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

fn joined(blocks: Vec<Block>) -> String {
    Layout { bom: false, blocks }.text()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_checklist_loses_nothing_of_any_text(text in any_text()) {
        let blocks = checklist::parse(&text, true).blocks;
        for block in &blocks {
            let Some(item) = Item::of(&block.text) else { continue };
            let Item { lead, mark, numbering, title, rest } = item;
            prop_assert_eq!(&[lead, mark, numbering, title, rest].concat(), &block.text);
            prop_assert!(item.details().len() <= rest.len());
        }
        prop_assert_eq!(joined(blocks), text);
    }

    #[test]
    fn a_spec_loses_nothing_of_any_text(text in any_text()) {
        let blocks = deltas::parse(&text);
        for block in &blocks {
            let parts = Parts::of(block);
            prop_assert_eq!(&[parts.heading, parts.body, parts.scenarios].concat(), &block.text);
        }
        prop_assert_eq!(joined(blocks), text);
    }

    #[test]
    fn a_frame_comes_off_any_text(text in any_text()) {
        let layout = Layout { bom: true, blocks: deltas::parse(&text) };
        let framed = frame::put(&layout, &frame::notice(Kind::Spec, "td-1a2b3c"), &[], &text);
        prop_assert_eq!(frame::take(&framed, Kind::Spec).text, text);
    }
}
