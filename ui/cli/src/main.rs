//! The `countersign` binary: commands and wiring.

mod admission;
mod args;
mod commands;
mod config;
mod guard;
mod oidc;
mod providers;
mod signals;
mod telemetry;
mod watch;
mod wiring;

use std::process::ExitCode;

use clap::Parser;
use telemetry::{LogFormat, Telemetry};
use tokio::runtime::Builder;

/// As a shell reports a program that SIGPIPE ended.
const CLOSED_PIPE: u8 = 141;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(first) if first == wiring::READ_DOCUMENT => countersign_document_text::work(),
        _ => start(args::Args::parse()),
    }
}

fn start(args: args::Args) -> ExitCode {
    let mut runtime = if args.command.needs_one_thread() {
        Builder::new_current_thread()
    } else {
        Builder::new_multi_thread()
    };
    match runtime.enable_all().build() {
        Ok(runtime) => runtime.block_on(run(args)),
        Err(error) => fail(&error.into(), args.log_format),
    }
}

async fn run(args: args::Args) -> ExitCode {
    // It fails only if a provider is already installed.
    #[allow(deprecated, reason = "the other provider needs more than a C compiler to build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let format = args.log_format;
    let telemetry = match Telemetry::start(format, !args.command.needs_one_thread()) {
        Ok(telemetry) => telemetry,
        Err(error) => return fail(&error, LogFormat::Text),
    };
    let ended = commands::run(args).await;
    telemetry.finish().await;
    match ended {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has gone, as `head` does. What was left to do or to check was not done.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|io| io.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::from(CLOSED_PIPE)
        }
        Err(error) => fail(&error, format),
    }
}

fn fail(error: &anyhow::Error, format: LogFormat) -> ExitCode {
    match format {
        LogFormat::Text => eprintln!("error: {error:#}"),
        LogFormat::Json => tracing::error!("{error:#}"),
    }
    ExitCode::FAILURE
}
