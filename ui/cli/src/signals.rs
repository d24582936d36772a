//! The signals that ask a server to stop.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Signals {
    #[cfg(unix)]
    stops: [Signal; 2],
}

impl Signals {
    /// From here on, none of them ends the process by itself.
    #[cfg(unix)]
    pub fn catch() -> io::Result<Self> {
        // A write past a limit on file size then fails, as on a full disk.
        drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
        Ok(Self { stops: [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?] })
    }

    #[cfg(unix)]
    pub async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.stops;
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    }

    #[cfg(not(unix))]
    pub fn catch() -> io::Result<Self> {
        Ok(Self {})
    }

    #[cfg(not(unix))]
    pub async fn next(&mut self) {
        tokio::signal::ctrl_c().await.ok();
    }
}
