use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use countersign_types::Timestamp;

/// The system's time, which a test can move forward.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    ahead_ms: Arc<AtomicU64>,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        Timestamp::now() + Duration::from_millis(self.ahead_ms.load(Ordering::Relaxed))
    }

    pub fn advance(&self, span: Duration) {
        self.ahead_ms.fetch_add(u64::try_from(span.as_millis()).unwrap_or(0), Ordering::Relaxed);
    }
}
