//! The `countersign` binary: commands and wiring.

mod args;
mod commands;
mod config;
mod guard;
mod providers;
mod watch;
mod wiring;

use std::{io::IsTerminal, process::ExitCode};

use clap::Parser;
use tracing_subscriber::{EnvFilter, filter::LevelFilter, prelude::*};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(first) if first == wiring::READ_DOCUMENT => countersign_document_text::work(),
        _ => run(),
    }
}

#[tokio::main]
async fn run() -> ExitCode {
    let args = args::Args::parse();
    start_logging();
    // It fails only if a provider is already installed.
    #[allow(deprecated, reason = "the other provider needs more than a C compiler to build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    match commands::run(args).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|io| io.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn start_logging() {
    let chosen =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn,countersign=info"));
    // These libraries log case text, and the second also passwords.
    let never = tracing_subscriber::filter::Targets::new()
        .with_default(LevelFilter::TRACE)
        .with_target("async_openai", LevelFilter::OFF)
        .with_target("async_imap", LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal());
    tracing_subscriber::registry().with(chosen).with(never).with(lines.with_target(false)).init();
}
