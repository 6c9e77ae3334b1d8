//! Whether the user's git can do what td asks of it here.

use super::Repo;

/// Each version of git, with what first works in it.
const NEEDS: [([u32; 2], &str); 2] = [
    ([2, 29], "td sync"),
    ([2, 38], "resuming on a base that has moved"),
];

impl Repo {
    /// What git says when it cannot be run, or will not work in this repository.
    pub fn git_trouble(&self) -> Option<String> {
        self.git(["rev-parse", "--git-dir"])
            .bytes()
            .err()
            .map(|error| error.to_string())
    }

    /// A sentence for each thing that this git is too old for.
    pub fn git_shortcomings(&self) -> Vec<String> {
        let said = self.git(["version"]).text().unwrap_or_default();
        let version = said.split(' ').nth(2).unwrap_or("");
        let numbers: Vec<u32> = version
            .split('.')
            .map_while(|number| number.parse().ok())
            .collect();
        let unmet = NEEDS
            .iter()
            .filter(|(least, _)| !numbers.is_empty() && numbers[..] < least[..]);
        unmet
            .map(|([major, minor], what)| {
                format!("git is {version}, and {what} needs {major}.{minor}")
            })
            .collect()
    }
}
