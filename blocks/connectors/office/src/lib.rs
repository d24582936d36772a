//! What the mail and calendar connectors share, and the two blocks that stand for them.

mod letter;
mod manifest;
mod meeting;
mod order;
mod proxy;
mod token;

pub use letter::Letter;
pub use manifest::manifest;
pub use meeting::Meeting;
pub use order::{KEY_HEADER, Order, Sender};
pub use proxy::{Calendar, Mail};
