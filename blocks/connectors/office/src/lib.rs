//! What the mail and calendar connectors share, and the two blocks that stand for them.

mod automatic;
mod html;
mod inbox;
mod letter;
mod manifest;
mod meeting;
mod order;
mod progress;
mod proxy;
#[cfg(test)]
mod tests;
mod text;
mod token;

pub use inbox::{Header, Inbox, LARGEST_MAIL, Raw, is_full};
pub use letter::{Enclosure, Letter};
pub use manifest::manifest;
pub use meeting::Meeting;
pub use order::{KEY_HEADER, Order, Sender, finding, receipt};
pub use progress::Progress;
pub use proxy::{Calendar, Mail};
