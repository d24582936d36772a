use countersign_types::Timestamp;
use serde::{Deserialize, Serialize};

/// Allows for mail that is filed a little out of order.
const OVERLAP_SECONDS: i64 = 3600;

/// How far a mailbox has been read, in seconds since 1970, for when its server forgets our place.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Progress {
    /// Mail from before this is not ours to take.
    pub began: i64,
    newest: i64,
}

impl Progress {
    pub fn begin() -> Self {
        let now = Timestamp::now().utc().timestamp();
        Self { began: now, newest: now }
    }

    pub fn saw(&mut self, arrival: i64) {
        self.newest = self.newest.max(arrival.min(Timestamp::now().utc().timestamp()));
    }

    /// What is read a second time has the same id, and is dropped.
    pub fn resume_at(self) -> i64 {
        self.began.max(self.newest - OVERLAP_SECONDS)
    }
}
