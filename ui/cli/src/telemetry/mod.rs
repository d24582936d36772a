//! Logs, traces and metrics. None of them holds case content or a secret.

pub mod metrics;
pub mod traces;

use std::io::IsTerminal;

use anyhow::Result;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::{
    EnvFilter,
    filter::{FilterExt, LevelFilter, Targets},
    prelude::*,
};

/// Without what the HTTP library logs whenever a stranger sends something malformed, or PostgreSQL's
/// notice that it is already vacuuming a table.
const USUAL: &str = "warn,countersign=info,actix_http::h1::dispatcher=off,sqlx::postgres::notice=off";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub struct Telemetry(Option<SdkTracerProvider>);

impl Telemetry {
    pub fn start(format: LogFormat, with_traces: bool) -> Result<Self> {
        let chosen = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(USUAL));
        // These libraries log case text, and the second also passwords.
        let never = Targets::new()
            .with_default(LevelFilter::TRACE)
            .with_target("async_openai", LevelFilter::OFF)
            .with_target("async_imap", LevelFilter::OFF);
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        let lines = match format {
            LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).with_target(false).boxed(),
            LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        let provider = if with_traces { traces::provider()? } else { None };
        tracing_subscriber::registry()
            .with(lines.with_filter(chosen.and(never)))
            .with(provider.as_ref().map(traces::layer))
            .init();
        Ok(Self(provider))
    }

    /// Sends the spans that are still waiting.
    pub async fn finish(self) {
        if let Some(provider) = self.0
            && let Ok(Err(error)) = tokio::task::spawn_blocking(move || provider.shutdown()).await
        {
            tracing::warn!(%error, "the last spans were not exported");
        }
    }
}
