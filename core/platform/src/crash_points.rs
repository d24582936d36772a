//! Lets tests end the process just before or just after a commit or an outside call.

/// With `COUNTERSIGN_CRASH_AT=n`, the process dies at the n-th point that it passes.
#[cfg(feature = "crash-points")]
pub fn pass(point: &str) {
    use std::sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    };

    static FATAL: LazyLock<Option<u64>> =
        LazyLock::new(|| std::env::var("COUNTERSIGN_CRASH_AT").ok()?.parse().ok());
    static PASSED: AtomicU64 = AtomicU64::new(0);
    if *FATAL == Some(PASSED.fetch_add(1, Ordering::SeqCst) + 1) {
        eprintln!("crashing {point}");
        std::process::abort();
    }
}

#[cfg(not(feature = "crash-points"))]
pub fn pass(_point: &str) {}
