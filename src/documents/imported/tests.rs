use super::checklist::{self, Item};
use super::deltas::{self, Parts};
use super::frame;
use crate::documents::kind::Kind;
use crate::model::layout::{Block, Layout, Role};

#[test]
fn boxes_are_counted_as_openspec_counts_them() {
    let count =
        |text| checklist::parse(text, false).blocks.iter().filter(|block| block.role != Role::Text).count();
    assert_eq!(count("- [ ] a\n\t* [X] b\n+[~] c\n1) [] d\n```\n- [ ] e\n```\n<!--\n2. [1] f\n-->"), 6);
    assert_eq!(count("> - [ ] a\n- [xx] b\n- [td-87cb57]\n[ ] c\n- [x](link)\n- [x][ref]\n"), 0);
}

#[test]
fn parsers_lose_nothing_of_any_text() {
    let pieces = "\n|\n|\n|\r\n|\r| |\t|\u{a0}|\u{feff}|é|#|## |### Requirement: |#### |\
        ## RENAMED Requirements\n|- FROM: `|- TO: `|- |1. |[ ]|[x]|[|]|1.2|```|~~~|`|<!--|-->|---\n|a";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..20_000 {
        let text: String = (0..rng.usize(..30)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let joined = |blocks: &[Block]| Layout { bom: false, blocks: blocks.to_vec() }.text();
        let (list, spec) = (checklist::parse(&text, true).blocks, deltas::parse(&text));
        assert_eq!((joined(&list), joined(&spec)), (text.clone(), text.clone()));
        for item in list.iter().filter_map(|block| Some((Item::of(&block.text)?, block))) {
            let (Item { lead, mark, numbering, title, rest }, block) = &item;
            assert_eq!([*lead, mark, numbering, title, rest].concat(), block.text);
            assert!(item.0.details().len() <= rest.len());
        }
        for block in &spec {
            let parts = Parts::of(block);
            assert_eq!([parts.heading, parts.body, parts.scenarios].concat(), block.text);
        }
        let framed = frame::put(
            &Layout { bom: true, blocks: spec },
            &frame::notice(Kind::Spec, "td-1a2b3c"),
            &[],
            &text,
        );
        assert_eq!(frame::take(&framed, Kind::Spec).text, text);
    }
}
