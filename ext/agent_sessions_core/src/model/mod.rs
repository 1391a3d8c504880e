//! What every agent's logs are turned into.

mod error;
mod fact;
mod message;
mod request;
mod session;
mod time;
mod usage;

pub use error::{Cancelled, Error};
pub use fact::{Compaction, Fact, Link, Want, Warning, WarningKind};
pub use message::{Image, Message, Origin, Part, PartKind, Role};
pub use request::{Key, Request, Standing, fingerprint};
pub use session::{Fidelity, Format, Known, Session};
pub use time::{Timestamp, Zone, local_zone};
pub use usage::{Cost, Count, Usage};
