use std::{
    fs::File,
    io::{BufReader, BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result};
use countersign_ledger::{PublicKey, verify_export};
use countersign_platform::Operator;

use super::{existing_operator, say};
use crate::{args::LedgerCommand, config::Config};

pub async fn run(config: &Config, command: LedgerCommand) -> Result<()> {
    match command {
        LedgerCommand::Key => say!("{}", existing_operator(config).await?.ledger().public_key()),
        LedgerCommand::Export { file } => {
            let entries = export(&existing_operator(config).await?, &file).await?;
            say!("Wrote {entries} entries to {}.", file.display());
        }
        LedgerCommand::Verify { file: Some(file), key } => verify_file(&file, key)?,
        LedgerCommand::Verify { file: None, .. } => {
            let verified = existing_operator(config).await?.ledger().verify().await?;
            say!(
                "The ledger is whole: {} entries, and {} not yet sealed.",
                verified.entries,
                verified.unsealed
            );
            if verified.witnessed.is_none() && verified.entries > 0 {
                eprintln!("There is no witness file here, so entries cut from the end would not be noticed.");
            }
        }
    }
    Ok(())
}

/// The file appears only if the export is whole.
async fn export(operator: &Operator, path: &Path) -> Result<u64> {
    let cannot_write = || format!("cannot write {}", path.display());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let partial = tempfile::NamedTempFile::new_in(folder).with_context(cannot_write)?;
    let mut out = BufWriter::new(partial.as_file());
    let entries = operator.ledger().export(&mut out).await?;
    out.flush().with_context(cannot_write)?;
    drop(out);
    partial.persist(path).with_context(cannot_write)?;
    Ok(entries)
}

fn verify_file(path: &Path, key: Option<PublicKey>) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let verified = verify_export(BufReader::new(file), key.as_ref())?;
    say!("The export is whole: {} entries, signed by {}", verified.entries, verified.key);
    if key.is_none() {
        eprintln!(
            "Anyone can sign a file. Pass the key that you trust with --key, or compare it with this one."
        );
    }
    Ok(())
}
