//! What every agent's logs are turned into.

mod billing;
mod error;
mod fact;
mod from_json;
mod live;
mod message;
mod quota;
mod request;
mod session;
mod time;
mod tool;
mod usage;
mod warning;

pub use billing::{Basis, Billing, Tier};
pub use error::{Cancelled, Error};
pub use fact::{Clues, Compaction, Fact, Link, Want};
pub use live::{Live, Place, Settling, Signal};
pub use message::{Image, Message, Origin, Part, PartKind, Role};
pub use quota::Quota;
pub use request::{Key, Ownership, Request, fingerprint};
pub use session::{Detail, Fidelity, Format, Session};
pub use time::{LocalZone, Timestamp, Zone};
pub use tool::{FileEdit, TextChange, ToolDetails, ToolKind, ToolStatus};
pub use usage::{Cost, Count, Usage};
pub use warning::{Warning, WarningKind, io_cause};
