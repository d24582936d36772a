//! What the mail and calendar connectors share, and the two blocks that stand for them.

mod automatic;
mod html;
mod inbox;
mod letter;
mod manifest;
mod meeting;
mod order;
mod proxy;
#[cfg(test)]
mod tests;
mod text;
mod token;

pub use inbox::{Header, Inbox, LARGEST_MAIL, Raw, is_full};
pub use letter::{Enclosure, Letter};
pub use manifest::manifest;
pub use meeting::Meeting;
pub use order::{KEY_HEADER, Order, Sender};
pub use proxy::{Calendar, Mail};
