//! What an approver must not miss, and why a proposal comes before people again.

use serde::{Deserialize, Serialize};

/// It stays with every later revision, and keeps the action out of lists and chats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caution {
    MayHappenTwice,
    WrittenAgain,
    /// All of its payload is untrusted.
    ByClient,
}

impl Caution {
    pub fn words(self) -> &'static str {
        match self {
            Self::ByClient => "A program wrote this, over MCP. None of the workflow's checks saw it.",
            Self::MayHappenTwice => {
                "An earlier attempt may have arrived. If it did, approving this makes it happen twice."
            }
            Self::WrittenAgain => {
                "The sender has written again, and this does not take it into account. Read that first."
            }
        }
    }
}

#[derive(Clone, Copy)]
pub enum Because<'a> {
    Of(Caution),
    Note(&'a str),
}
