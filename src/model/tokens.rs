//! An upper estimate of a text's tokens, without a vocabulary. docs/estimates.md has the measurements.
//!
//! Tokenizers cut text into words, groups of three digits and runs of punctuation, then cut a word
//! further the less it looks like English. Costs are in hundredths of a token.

/// For each letter from `a` to `z`, the letters that often follow it in English.
const COMMON_AFTER: [&str; 26] = [
    "bcdgilmnprstuvy",
    "aeluy",
    "acehiklortu",
    "aeiosu",
    "acdefgilmnpqrstvwxy",
    "efilort",
    "ehinr",
    "aeiot",
    "acdefglmnoprstv",
    "",
    "es",
    "adeilostuy",
    "aeimops",
    "acdegilostuy",
    "cdfglmnoprstuvw",
    "aeiloprtu",
    "u",
    "acdeikmorstuy",
    "acehikopstu",
    "adehiorstuy",
    "bcdeilmnprst",
    "aei",
    "ahio",
    "t",
    "o",
    "",
];

/// At least a quarter of the bytes. The sum over lines, each with its line feed, is never below the
/// estimate of the whole.
pub fn estimate(text: &str) -> usize {
    let mut total = 0;
    let mut previous = '\n';
    let mut run = 0;
    for c in text.chars() {
        run = if continues(previous, c) { run + 1 } else { 0 };
        total += cost(previous, c, run);
        previous = c;
    }
    total.div_ceil(100).max(text.len().div_ceil(4))
}

fn continues(previous: char, c: char) -> bool {
    match c {
        'a'..='z' => previous.is_ascii_alphabetic(),
        'A'..='Z' => previous.is_ascii_uppercase(),
        '0'..='9' => previous.is_ascii_digit(),
        _ if c.is_ascii_punctuation() => previous.is_ascii_punctuation(),
        _ => c == previous,
    }
}

/// `run` is the number of characters before `c` in the same word, number or run.
fn cost(previous: char, c: char, run: usize) -> usize {
    match c {
        'A'..='Z' if previous.is_ascii_lowercase() => 155,
        'a'..='z' | 'A'..='Z' if run == 0 => 105,
        'a'..='z' | 'A'..='Z' => cost_inside_word(previous, c, run),
        // A space joins the word after it, but never a number.
        '0'..='9' if previous == ' ' => 200,
        '0'..='9' if run.is_multiple_of(3) => 102,
        '0'..='9' => 0,
        ' ' if run == 0 => 0,
        ' ' if run > 1 => 7,
        _ if c.is_ascii_punctuation() => match run {
            0 => 75,
            _ if c == previous => 25,
            _ => 45,
        },
        'а'..='я' => 62,
        // Chinese, kana and their punctuation.
        '\u{4e00}'..='\u{9fff}' | '\u{3000}'..='\u{30ff}' | '，' | '：' => 170,
        // Emoji.
        '\u{1f300}'..='\u{1faff}' => 310,
        // No tokenizer needs more than a token for each byte.
        _ => 100 * c.len_utf8(),
    }
}

fn cost_inside_word(previous: char, c: char, run: usize) -> usize {
    let followers = COMMON_AFTER[previous.to_ascii_lowercase() as usize - 'a' as usize];
    let rare = !followers.contains(c.to_ascii_lowercase());
    65 * usize::from(rare) + 36 * usize::from(run >= 7) + 20 * usize::from(c.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::Strategy;
    use proptest::sample::select;

    // The path is relative because tests/cli/tokenizer.rs includes this file.
    use super::super::property;
    use super::estimate;

    #[test]
    fn lines_can_be_summed_and_a_token_is_at_most_four_bytes() {
        let alphabet: Vec<char> = "theZQ019  \n\n\t.-я中😀é".chars().collect();
        property::check(
            2000,
            vec(select(alphabet), 0..60).prop_map(String::from_iter),
            |text| {
                assert!(text.split_inclusive('\n').map(estimate).sum::<usize>() >= estimate(&text));
                assert!(estimate(&text) * 4 >= text.len());
            },
        );
        assert_eq!(estimate(&" ".repeat(401)), 101);
    }

    #[test]
    fn eighteen_entries_take_under_half_of_the_default_budget() {
        let entry = "- td-3fa9c1 2026-03-14: Keep sessions in the database, \
                     because the cache loses them on restart.\n";
        assert!(estimate(&entry.repeat(18)) < 1000);
    }
}
