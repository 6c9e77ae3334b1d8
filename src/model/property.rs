//! Runs property tests, for the unit tests and for those of the binary.
//!
//! The inputs are seeded, so every run tries the same ones and a failure needs no file to come back.

use std::ops::Range;

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

/// One try of a test that drives the binary takes seconds, so shrinking is bounded by time.
const SHRINK_MILLISECONDS: u32 = 60_000;

/// Runs `test` on `cases` inputs. If it panics on one, that input is shrunk and shown.
#[track_caller]
pub fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    check_with_seed(0, cases, inputs, test);
}

/// As `check`, with other inputs for each seed.
#[track_caller]
pub fn check_with_seed<S: Strategy>(seed: u64, cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_time: SHRINK_MILLISECONDS,
        // `u32::MAX` would mean four tries for each case.
        max_shrink_iters: u32::MAX - 1,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        test(input);
        Ok(())
    });
    match outcome {
        Ok(()) => {}
        Err(TestError::Fail(why, input)) => panic!("{why}\nseed {seed}, shrunk to: {input:?}"),
        Err(TestError::Abort(why)) => panic!("{why}"),
    }
}

/// `usual`, unless `TD_FUZZ_ROUNDS` asks for another number.
pub fn rounds(usual: u32) -> u32 {
    std::env::var("TD_FUZZ_ROUNDS").map_or(usual, |text| {
        text.parse().expect("TD_FUZZ_ROUNDS is a number")
    })
}

/// A list of exactly `count` steps, which shrinks to as few as one.
///
/// proptest's `vec` never shrinks below the least length that it generates, and it drops one element a try.
/// This drops halves, then quarters and so on, and then simplifies the steps that are left.
pub fn steps<S: Strategy>(step: S, count: usize) -> impl Strategy<Value = Vec<S::Value>> {
    Steps { step, count }
}

#[derive(Debug)]
struct Steps<S> {
    step: S,
    count: usize,
}

impl<S: Strategy> Strategy for Steps<S> {
    type Tree = Shrinking<S::Tree>;
    type Value = Vec<S::Value>;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let steps = (0..self.count)
            .map(|_| self.step.new_tree(runner))
            .collect::<Result<_, _>>()?;
        Ok(Shrinking {
            steps,
            left_out: 0..0,
            width: self.count,
            simplifying: None,
        })
    }
}

struct Shrinking<T> {
    /// The shortest list that is known to fail.
    steps: Vec<T>,
    /// The run of steps that the present try does without. It moves from the end of the list to the start.
    left_out: Range<usize>,
    /// How long a run is in this pass. Zero once the passes are over.
    width: usize,
    /// After the passes, the step that is being simplified.
    simplifying: Option<usize>,
}

impl<T> Shrinking<T> {
    /// Moves on to the next run, and says whether there was one.
    fn leave_out_next(&mut self) -> bool {
        let mut end = self.left_out.start;
        if end == 0 {
            end = self.steps.len();
            self.width = self.width.min(end) / 2;
        }
        // The last step stays, since an empty list may fail for a reason of its own.
        let width = self.width.min(self.steps.len().saturating_sub(1));
        self.left_out = if width == 0 {
            0..0
        } else {
            end.saturating_sub(width)..end
        };
        !self.left_out.is_empty()
    }
}

impl<T: ValueTree> ValueTree for Shrinking<T> {
    type Value = Vec<T::Value>;

    fn current(&self) -> Self::Value {
        let kept = self.steps[..self.left_out.start]
            .iter()
            .chain(&self.steps[self.left_out.end..]);
        kept.map(ValueTree::current).collect()
    }

    /// The present try failed too.
    fn simplify(&mut self) -> bool {
        self.steps.drain(self.left_out.clone());
        if self.leave_out_next() {
            return true;
        }
        let first = self.simplifying.unwrap_or(0);
        for (at, step) in self.steps.iter_mut().enumerate().skip(first) {
            self.simplifying = Some(at);
            if step.simplify() {
                return true;
            }
        }
        false
    }

    /// The present try passed.
    fn complicate(&mut self) -> bool {
        if self.left_out.is_empty() {
            return self
                .simplifying
                .is_some_and(|at| self.steps[at].complicate());
        }
        self.leave_out_next();
        true
    }
}

#[test]
#[should_panic(expected = "shrunk to: [90, 90]")]
fn a_long_list_shrinks_to_the_steps_that_matter() {
    check(1, steps(0..100, 120), |list| {
        assert!(list.iter().filter(|n| **n >= 90).count() < 2)
    });
}
