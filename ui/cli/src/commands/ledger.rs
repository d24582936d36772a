use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use countersign_ledger::{Checkpoint, Gap, PublicKey, Trust, is_case_file, verify_case_file, verify_export};
use countersign_types::Id;

use super::{existing_operator, say, write_whole};
use crate::config::Config;

const MOST_CHECKPOINT_BYTES: u64 = 64 << 10;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    /// Write the whole ledger as JSON Lines
    Export { file: PathBuf },
    /// Write one case, with its content and proofs, as an HTML page that can be verified offline
    CaseFile {
        #[arg(value_name = "CASE_ID")]
        case: Id,
        file: PathBuf,
    },
    /// Verify the database, an export or a case file, and exit with 1 if anything was altered or cut
    Verify {
        file: Option<PathBuf>,
        /// A public key that you trust. One from before a rotation will do
        #[arg(long)]
        key: Option<PublicKey>,
        /// A checkpoint or a case file that you kept, which the ledger must continue from
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
    },
    /// Print the public key, for auditors to keep
    Key,
    /// Print the latest signed checkpoint, for auditors to keep
    Checkpoint,
    /// Hand over to a new signing key, and print it. The instance key stays as it is
    RotateKey,
}

pub async fn run(config: &Config, command: Command) -> Result<()> {
    match command {
        Command::Key => say!("{}", existing_operator(config).await?.ledger().public_key().await?),
        Command::RotateKey => say!("{}", existing_operator(config).await?.rotate_ledger_key().await?),
        Command::Checkpoint => {
            let operator = existing_operator(config).await?;
            operator.ledger().witnessed().await?;
            operator.ledger().seal().await?;
            let latest = operator.ledger().checkpoint().await?.context("the ledger has no entries yet")?;
            say!("{}", latest.note.trim_end());
        }
        Command::Export { file } => {
            let operator = existing_operator(config).await?;
            let entries = write_whole(&file, async |out| Ok(operator.ledger().export(out).await?)).await?;
            say!("Wrote {entries} entries to {}.", file.display());
        }
        Command::CaseFile { case, file } => {
            let page = existing_operator(config).await?.case_file(case).await?;
            write_whole(&file, async |out| Ok(out.write_all(page.as_bytes())?)).await?;
            say!("Wrote {}. Open it in a browser.", file.display());
        }
        Command::Verify { file, key, checkpoint } => {
            let checkpoint = checkpoint.map(|path| kept(&path)).transpose()?;
            match file {
                Some(file) => verify_file(&file, Trust { key, checkpoint })?,
                None => verify_database(config, &Trust { key, checkpoint }).await?,
            }
        }
    }
    Ok(())
}

/// The file, and whether it is a case file.
fn open(path: &Path) -> Result<(BufReader<File>, bool)> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).with_context(cannot_read)?);
    let is_page = is_case_file(file.fill_buf().with_context(cannot_read)?);
    Ok((file, is_page))
}

fn kept(path: &Path) -> Result<Checkpoint> {
    let read = || match open(path)? {
        (file, true) => Ok(verify_case_file(file, None)?.checkpoint),
        (file, false) => {
            // PowerShell saves what a command prints as UTF-16.
            let decoded = encoding_rs_io::DecodeReaderBytes::new(file.take(MOST_CHECKPOINT_BYTES));
            anyhow::Ok(std::io::read_to_string(decoded)?.parse()?)
        }
    };
    read().with_context(|| format!("in {}", path.display()))
}

async fn verify_database(config: &Config, trust: &Trust) -> Result<()> {
    let verified = existing_operator(config).await?.verify(trust).await?;
    say!("The ledger is whole: {} entries, and {} not yet sealed.", verified.entries, verified.unsealed);
    if verified.witnessed.is_none() && verified.entries > 0 {
        eprintln!("There is no witness file here, so entries cut from the end would not be noticed.");
    }
    conclude(&verified.gaps, trust)
}

fn verify_file(path: &Path, trust: Trust) -> Result<()> {
    let gaps = match open(path)? {
        (file, true) => {
            ensure!(
                trust.checkpoint.is_none(),
                "a case file cannot be compared with a checkpoint. Verify an export against each of the two"
            );
            let verified = verify_case_file(file, trust.key.clone())?;
            say!(
                "The file of case {} is whole: {} of the ledger's {} entries and {} pieces of content, signed by {}",
                verified.case,
                verified.entries,
                verified.checkpoint.size,
                verified.contents,
                verified.key
            );
            verified.gaps
        }
        (file, false) => {
            let verified = verify_export(file, &trust)?;
            say!("The export is whole: {} entries, signed by {}", verified.entries, verified.key);
            verified.gaps
        }
    };
    if trust.key.is_none() {
        eprintln!(
            "Anyone can sign a file. Pass the key that you trust with --key, or compare it with this one."
        );
    }
    conclude(&gaps, &trust)
}

fn conclude(gaps: &[Gap], trust: &Trust) -> Result<()> {
    if let Some(kept) = &trust.checkpoint {
        say!("It continues from the kept checkpoint of {} entries.", kept.size);
    }
    for gap in gaps {
        say!("{gap}");
    }
    Ok(())
}
