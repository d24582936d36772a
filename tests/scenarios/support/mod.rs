mod client;
mod services;
mod world;

use std::time::{Duration, Instant};

pub use client::{Client, Reply};
pub use services::{Services, Sink};
pub use world::{Plan, World};

/// Waits for something that another process will bring about.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}
