//! What a restore does with one file.

/// The versions of one path. `V` also stands for a file that is absent.
pub struct Versions<'a, V> {
    /// What HEAD has.
    pub base: V,
    /// What is on disk.
    pub ours: V,
    /// What the work has, once merged with HEAD.
    pub saved: V,
    /// What earlier states of the task had.
    pub earlier: &'a [V],
}

/// How the worktree stands to the state that is restored, as far as this file goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// It has not had the work's version.
    Behind,
    /// It has had the work's version, so what was made of it since is newer.
    Carrier,
    /// As `Carrier`, and a commit made here since has changed the file.
    Committed,
    /// The work's version is wanted as it was saved, whatever has been made of it.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Keep,
    Write,
    /// Writing it would lose a local edit.
    InTheWay,
}

pub fn choose<V: PartialEq>(file: &Versions<V>, standing: Standing) -> Choice {
    let Versions {
        base,
        ours,
        saved,
        earlier,
    } = file;
    if ours == saved || standing == Standing::Committed {
        return Choice::Keep;
    }
    if ours == base {
        return Choice::Write;
    }
    if standing == Standing::Carrier {
        return Choice::Keep;
    }
    if earlier.contains(ours) {
        return Choice::Write;
    }
    if saved == base && standing != Standing::Exact {
        Choice::Keep
    } else {
        Choice::InTheWay
    }
}

#[cfg(test)]
mod tests {
    use super::Choice::{InTheWay, Keep, Write};
    use super::Standing::{Behind, Carrier, Committed, Exact};
    use super::*;

    #[test]
    fn every_way_that_a_file_can_stand() {
        const ABSENT: &str = "";
        let table = [
            // (why, base, ours, saved), then the choice when behind, in the carrier, after a commit there, and when exact.
            (("untouched", "a", "a", "a"), [Keep, Keep, Keep, Keep]),
            (
                ("already here", "a", "new", "new"),
                [Keep, Keep, Keep, Keep],
            ),
            (
                ("clean, or wiped", "a", "a", "new"),
                [Write, Write, Keep, Write],
            ),
            (
                ("a new file", ABSENT, ABSENT, "new"),
                [Write, Write, Keep, Write],
            ),
            (
                ("deleted by the work", "a", "a", ABSENT),
                [Write, Write, Keep, Write],
            ),
            (
                ("an earlier draft", "a", "draft", "new"),
                [Write, Keep, Keep, Write],
            ),
            (
                ("a draft that the work discarded", "a", "draft", "a"),
                [Write, Keep, Keep, Write],
            ),
            (
                (
                    "a scratch file that the work removed",
                    ABSENT,
                    "draft",
                    ABSENT,
                ),
                [Write, Keep, Keep, Write],
            ),
            (
                (
                    "an edit to a file that the work leaves alone",
                    "a",
                    "mine",
                    "a",
                ),
                [Keep, Keep, Keep, InTheWay],
            ),
            (
                ("an edit to a file of the work", "a", "mine", "new"),
                [InTheWay, Keep, Keep, InTheWay],
            ),
            (
                ("a file in a new one's place", ABSENT, "mine", "new"),
                [InTheWay, Keep, Keep, InTheWay],
            ),
            (
                ("deleted here", "a", ABSENT, "new"),
                [InTheWay, Keep, Keep, InTheWay],
            ),
            (
                ("edited here, deleted by the work", "a", "mine", ABSENT),
                [InTheWay, Keep, Keep, InTheWay],
            ),
        ];
        for ((why, base, ours, saved), expected) in table {
            let file = Versions {
                base,
                ours,
                saved,
                earlier: &["draft"],
            };
            assert_eq!(
                [Behind, Carrier, Committed, Exact].map(|standing| choose(&file, standing)),
                expected,
                "{why}"
            );
        }
    }
}
