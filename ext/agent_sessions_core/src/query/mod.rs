//! Questions about one session or many, written once on top of what every agent supplies.

mod ledger;
mod matcher;
pub mod search;
pub mod secrets;
pub mod spent;
mod subject;
mod sweep;
pub mod usage;

pub use subject::{Recording, Subject};
pub use sweep::{Period, Progress, Troubles, sweep};
