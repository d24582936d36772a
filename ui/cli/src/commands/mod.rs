pub mod backup;
mod blocks;
mod check;
mod demo;
mod doctor;
pub mod erase;
pub mod eval;
pub mod import;
pub mod ledger;
pub mod new;
mod people;
pub mod rehearse;
mod serve;
mod settings;
pub mod test;
mod tool;

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use countersign_platform::{Change, Operator};

use crate::{
    args::{Args, Command},
    config::Config,
    wiring,
};

pub async fn run(Args { data, command, .. }: Args) -> Result<()> {
    let usual = if matches!(command, Command::Demo(_)) { "countersign-demo" } else { "countersign-data" };
    let mut config = Config::load(data.unwrap_or_else(|| usual.into()))?;
    if matches!(command, Command::Demo(_)) || demo::is_its_folder(&config) {
        config.characters = crate::wiring::shipped_slugs();
    }
    match command {
        Command::Demo(options) => demo::run(config, options).await,
        Command::Serve(options) => serve::run(config, options).await,
        Command::User(command) => people::user(&config, command).await,
        Command::Token(command) => people::token(&config, command).await,
        Command::New(options) => new::run(&config, options),
        Command::Options => new::options(),
        Command::Schemas { package } => new::schemas(&package),
        Command::Doctor => doctor::run(config).await,
        Command::Completions { shell } => completions(shell),
        Command::Check { package } => check::run(&config, &package),
        Command::Test(options) => test::run(&config, options).await,
        Command::Blocks => blocks::run(&config),
        Command::Eval(options) => eval::run(config, options).await,
        Command::Import(options) => import::run(&config, options).await,
        Command::Tool(options) => tool::run(options).await,
        Command::Rehearse(options) => rehearse::run(&config, options).await,
        Command::Settings(command) => settings::run(&config, command).await,
        Command::Ledger(command) => ledger::run(&config, command).await,
        Command::Erase(options) => erase::run(&config, options).await,
        Command::ExportPerson(options) => erase::export(&config, options).await,
        Command::Backup { file } => backup::back_up(&config, file).await,
        Command::Restore(options) => backup::restore(&config, options).await,
        Command::Move => backup::move_to_postgres(&config).await,
        Command::Recovery(command) => backup::recovery(&config, command).await,
        Command::Stop { target } => people::switch(&config, Change::Stop { target }).await,
        Command::Resume { target } => people::switch(&config, Change::Resume { target }).await,
        Command::Reseal => people::reseal(&config).await,
    }
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut <Args as clap::CommandFactory>::command(),
        "countersign",
        &mut script,
    );
    say!("{}", String::from_utf8_lossy(&script).trim_end());
    Ok(())
}

/// Opens the installation without running any of its work.
async fn operator(config: &Config) -> Result<Operator> {
    wiring::open(config, wiring::bare_blocks(config)?).await
}

/// As [`operator`], but a mistyped folder does not become a new, empty installation.
async fn existing_operator(config: &Config) -> Result<Operator> {
    require_installation(config)?;
    operator(config).await
}

fn require_installation(config: &Config) -> Result<()> {
    ensure!(
        Operator::is_set_up(&config.data),
        "{} holds no installation. Name its folder with --data",
        config.data.display()
    );
    Ok(())
}

/// The file appears only once it is whole and on disk, and only its owner can read it.
async fn write_whole<T>(
    path: &Path,
    write: impl AsyncFnOnce(&mut BufWriter<&File>) -> Result<T>,
) -> Result<T> {
    let cannot_write = || format!("cannot write {}", path.display());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let partial = tempfile::NamedTempFile::new_in(folder).with_context(cannot_write)?;
    let mut out = BufWriter::with_capacity(1 << 20, partial.as_file());
    let written = write(&mut out).await?;
    out.flush().and_then(|()| partial.as_file().sync_all()).with_context(cannot_write)?;
    drop(out);
    partial.persist(path).with_context(cannot_write)?;
    #[cfg(unix)]
    File::open(folder).and_then(|folder| folder.sync_all()).with_context(cannot_write)?;
    Ok(written)
}

/// Prints a line, and fails instead of panicking if the reader has gone.
macro_rules! say {
    ($($line:tt)*) => {{
        use std::io::Write as _;
        writeln!(std::io::stdout(), $($line)*)?
    }};
}
use say;
