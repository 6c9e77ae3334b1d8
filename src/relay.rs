//! Giving part of a long job to a second thread. The store's connection stays on the first.

use std::sync::mpsc;
use std::thread;

use anyhow::Result;

/// Enough that handing a batch over costs little beside computing it.
const BATCH_BYTES: usize = 1 << 17;

/// Runs `compute` on each of `items` in another thread, and `finish` on the results in their order.
/// It stops at the first failure in that order, and holds at most two batches in memory.
pub fn relay<Item: Send, Computed: Send>(
    items: impl Iterator<Item = Result<Item>>,
    bytes_of: impl Fn(&Item) -> usize,
    mut compute: impl FnMut(Item) -> Computed + Send,
    mut finish: impl FnMut(Computed) -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let (to_helper, inbox) = mpsc::channel::<Vec<Item>>();
        let (to_caller, results) = mpsc::channel::<Vec<Computed>>();
        thread::Builder::new().spawn_scoped(scope, move || {
            for batch in inbox {
                // This fails only once the caller has given up, and has its own error to report.
                let _ = to_caller.send(batch.into_iter().map(&mut compute).collect());
            }
        })?;
        let mut finish_one = || results.recv()?.into_iter().try_for_each(&mut finish);
        let mut is_one_under_way = false;
        for batch in batches(items, bytes_of) {
            // The helper is gone only if it panicked, which the scope passes on.
            let sent = batch.map(|batch| drop(to_helper.send(batch)));
            if is_one_under_way {
                finish_one()?;
            }
            sent?;
            is_one_under_way = true;
        }
        if is_one_under_way {
            finish_one()?;
        }
        Ok(())
    })
}

/// Gathers `items` into batches of about `BATCH_BYTES`. A failure comes after the items that were before it.
fn batches<T>(
    items: impl Iterator<Item = Result<T>>,
    bytes_of: impl Fn(&T) -> usize,
) -> impl Iterator<Item = Result<Vec<T>>> {
    let mut items = items.fuse();
    let mut failure = None;
    std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while failure.is_none() && bytes < BATCH_BYTES {
            match items.next() {
                Some(Ok(item)) => {
                    bytes += size_of::<T>() + bytes_of(&item);
                    batch.push(item);
                }
                Some(Err(error)) => failure = Some(error),
                None => break,
            }
        }
        if batch.is_empty() {
            failure.take().map(Err)
        } else {
            Some(Ok(batch))
        }
    })
}

#[cfg(test)]
mod tests {
    use anyhow::{anyhow, ensure};

    use super::{BATCH_BYTES, relay};

    #[test]
    fn results_keep_their_order_and_the_first_failure_is_the_one_reported() {
        let run = |unreadable: i32, refused: i32| {
            let mut finished = Vec::new();
            let items = (1..=4).map(|n| {
                (n != unreadable)
                    .then_some(n)
                    .ok_or_else(|| anyhow!("read {n}"))
            });
            let finish = |tens| {
                ensure!(tens != refused * 10, "finish {refused}");
                finished.push(tens);
                Ok(())
            };
            let outcome = relay(items, |_| BATCH_BYTES / 2, |n| n * 10, finish);
            (finished, outcome.err().map(|error| error.to_string()))
        };
        assert_eq!(run(0, 0), (vec![10, 20, 30, 40], None));
        assert_eq!(run(3, 0), (vec![10, 20], Some("read 3".into())));
        assert_eq!(run(4, 0), (vec![10, 20, 30], Some("read 4".into())));
        assert_eq!(run(3, 2), (vec![10], Some("finish 2".into())));
    }
}
