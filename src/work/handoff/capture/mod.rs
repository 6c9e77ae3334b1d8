//! Capturing what an agent's conversation shows, so that a successor has it although nothing was logged.

mod adopt;
mod changes;
mod follow;
mod forget;
pub mod loose_work;
mod reading;
mod recall;

pub use adopt::adopt;
pub use follow::{Glimpse, News, Phase, follow};
pub use forget::{collect, forget_idle, forget_if_idle};
pub use recall::{captured, catch_up, read_all_to_end};
