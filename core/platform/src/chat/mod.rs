//! Staff in their own chats: linking an account, hearing what waits, and deciding it.

mod courier;
mod link;
mod press;
mod prompt;

pub use link::{ChatLink, ChatLinkView};
