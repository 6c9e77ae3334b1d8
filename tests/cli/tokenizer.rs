//! The token estimate against real tokenizers. These need `node`, with js-tiktoken on `NODE_PATH`.

use std::io::{Seek, Write};
use std::process::Command;

// The tests in `tokens` look for this beside their module.
use crate::world::property;

#[path = "../../src/model/tokens.rs"]
mod tokens;

const COUNT: &str = "
    const encodings = ['cl100k_base', 'o200k_base'].map(name => require('js-tiktoken').getEncoding(name));
    const texts = JSON.parse(require('fs').readFileSync(0, 'utf8'));
    console.log(JSON.stringify(texts.map(text => Math.max(...encodings.map(e => e.encode(text, [], []).length)))));";

/// The larger of the counts by cl100k and o200k.
pub fn real_tokens(text: &str) -> usize {
    real_tokens_of_each(&[text])[0]
}

fn real_tokens_of_each(texts: &[&str]) -> Vec<usize> {
    let mut input = tempfile::tempfile().unwrap();
    input
        .write_all(&serde_json::to_vec(texts).unwrap())
        .unwrap();
    input.rewind().unwrap();
    let output = Command::new("node")
        .args(["-e", COUNT])
        .stdin(input)
        .output()
        .expect("node is on PATH");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs node and js-tiktoken"]
fn the_estimate_is_never_under_on_a_page() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut drawn = |alphabet: Vec<char>, width: usize| -> String {
        (1..=3000)
            .map(|n| {
                if n % width == 0 {
                    '\n'
                } else {
                    alphabet[random.usize(..alphabet.len())]
                }
            })
            .collect()
    };
    let samples = [
        include_str!("../../LICENSE").to_owned(),
        include_str!("../../src/model/task.rs").to_owned(),
        include_str!("../stores/v1.json").to_owned(),
        include_str!("../data/dead_ends.tsv").to_owned(),
        "- td-3fa9c1 2026-03-14 09:41 ses_0be77d: Keep sessions in the database.\n".repeat(40),
        "决定把会话保存在数据库里，因为缓存重启后会丢失数据。下一步是补充迁移脚本并检查并发写入。\n"
            .repeat(30),
        "Решили хранить сеансы в базе данных, потому что кэш теряет их при перезапуске.\n".repeat(30),
        drawn(('0'..='9').chain('a'..='f').collect(), 41),
        drawn(('0'..='9').chain('a'..='z').chain('A'..='Z').chain(['+', '/']).collect(), 77),
        drawn(('\u{1f300}'..='\u{1f64f}').collect(), 10),
    ];
    let mut pages = Vec::new();
    for sample in samples {
        let characters: Vec<char> = sample.chars().collect();
        pages.extend(
            characters
                .chunks_exact(1000)
                .take(20)
                .map(String::from_iter),
        );
    }
    let pages: Vec<&str> = pages.iter().map(String::as_str).collect();
    for (page, real) in pages.iter().zip(real_tokens_of_each(&pages)) {
        assert!(
            tokens::estimate(page) >= real,
            "{} for {real} tokens:\n{page}",
            tokens::estimate(page)
        );
    }
}

#[test]
#[ignore = "needs node and js-tiktoken"]
fn the_estimate_wastes_little_on_english() {
    let text = include_str!("../../docs/handoffs.md");
    let (estimate, real) = (tokens::estimate(text), real_tokens(text));
    assert!(
        (real..real * 13 / 10).contains(&estimate),
        "{estimate} for {real} tokens"
    );
}
