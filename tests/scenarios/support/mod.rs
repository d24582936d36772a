mod client;
mod cluster;
mod services;
mod visitor;
mod world;

use std::time::{Duration, Instant};

pub use client::{Client, Reply};
pub use cluster::Cluster;
pub use services::{SLOW, Services, Sink};
pub use visitor::Visitor;
pub use world::{Plan, World};

pub const CHARACTERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../characters");

/// Waits for something that another process will bring about.
pub async fn eventually<T>(what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
    eventually_within(Duration::from_secs(90), what, look).await
}

pub async fn eventually_within<T>(
    patience: Duration,
    what: &str,
    mut look: impl AsyncFnMut() -> Option<T>,
) -> T {
    let deadline = Instant::now() + patience;
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}

/// Runs each on a thread of its own, since the commands that one runs would stall the others' requests.
pub fn side_by_side<I: Send, T: Send>(
    inputs: impl IntoIterator<Item = I>,
    run: impl AsyncFn(I) -> T + Sync,
) -> Vec<T> {
    let alone = |input| {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(run(input))
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = inputs.into_iter().map(|input| scope.spawn(|| alone(input))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// The code blocks whose first lines name a file.
pub fn files_of(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| {
        let (language, text) = block.split_once('\n')?;
        let name = text.lines().next()?.split([' ', '"']).find(|word| word.contains('.'))?;
        (!["text", "sh"].contains(&language)).then_some((name, text))
    })
}
