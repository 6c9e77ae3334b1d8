//! Patterns that are compiled on first use.

macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($text).expect("the pattern is a constant")
        });
        &*PATTERN
    }};
}
pub(super) use pattern;
