//! `backup`, `restore`, `move` and `recovery`.

use std::{fs::File, io::BufReader, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use countersign_platform::{Operator, PageRequest, Recovery};
use countersign_store::{Backup, BackupError, Copied, Existing, Location};
use countersign_types::Id;

use super::{existing_operator, say, write_whole};
use crate::config::Config;

#[derive(clap::Args)]
pub struct RestoreOptions {
    file: PathBuf,
    /// Delete all that the database holds now, if the restore succeeds
    #[arg(long)]
    replace: bool,
}

#[derive(clap::Subcommand)]
pub enum RecoveryCommand {
    /// List the actions that may have been sent in the time that was lost
    Show,
    /// State that nothing was sent for these cases in that time, so that they go on as usual
    NothingSent {
        #[arg(value_name = "CASE_ID", required = true)]
        cases: Vec<Id>,
        /// Take the statement back
        #[arg(long)]
        undo: bool,
    },
    /// Record the gap and let the gateway go on. The other cases' actions go to staff as "outcome unknown"
    Release,
}

fn owner(config: &Config) -> Result<String> {
    let key = config.data.join("instance.key");
    ensure!(
        Operator::is_set_up(&config.data),
        "{} is missing. Name the installation's folder with --data, or copy its key there",
        key.display()
    );
    Ok(Operator::ledger_name(&config.data)?)
}

fn amount(copied: &Copied) -> String {
    for table in &copied.left_out {
        eprintln!("The table {table:?} is not one of Countersign's, and was left out.");
    }
    format!("{} rows of {} tables", copied.rows, copied.tables)
}

pub async fn back_up(config: &Config, file: PathBuf) -> Result<()> {
    let (owner, database) = (owner(config)?, config.database()?);
    if let Ok(old) = File::open(&file) {
        let is_empty = old.metadata()?.len() == 0;
        ensure!(
            is_empty || Backup::is_meant_by(old),
            "{} exists and is no backup, so it is kept",
            file.display()
        );
    }
    let copied = write_whole(&file, async |out| Ok(database.back_up(&owner, out).await?)).await?;
    say!("Wrote {} to {}.", amount(&copied), file.display());
    eprintln!(
        "It is not encrypted, and cannot be restored without instance.key. Keep a copy of that key apart from it."
    );
    Ok(())
}

pub async fn restore(config: &Config, RestoreOptions { file, replace }: RestoreOptions) -> Result<()> {
    let owner = owner(config)?;
    let open = || anyhow::Ok(Backup::open(BufReader::with_capacity(1 << 20, File::open(&file)?))?);
    let backup = open().with_context(|| format!("cannot restore {}", file.display()))?;
    ensure!(
        backup.owner == owner,
        "the backup belongs to another instance key than the one in {}. Copy its own key there",
        config.data.display()
    );
    let existing = if replace { Existing::Replace } else { Existing::Refuse };
    let copied = match config.database()?.restore(backup, existing).await {
        Err(full @ BackupError::NotEmpty) => bail!("{full}. Pass --replace to delete what it holds"),
        copied => copied?,
    };
    say!("Restored {}.", amount(&copied));
    existing_operator(config).await?.notice_restore().await?;
    say!("Nothing is sent until you have gone through `countersign recovery show`, or /admin/recovery.");
    Ok(())
}

pub async fn move_to_postgres(config: &Config) -> Result<()> {
    let (source, target) = (config.data.join("countersign.db"), config.database()?);
    ensure!(
        matches!(target, Location::Postgres(_)),
        "set `database_url` to an empty PostgreSQL database first"
    );
    ensure!(source.exists(), "there is no {} to move", source.display());
    let spool = tempfile::tempfile_in(&config.data)?;
    let copied = match Location::Sqlite(source.clone()).move_to(&target, spool).await {
        Err(BackupError::NotEmpty) => {
            bail!("the PostgreSQL database already has tables. Move to an empty one")
        }
        copied => copied?,
    };
    // A server that still lacked `database_url` would otherwise go on from here, and send things twice.
    let retired = source.with_added_extension("moved");
    std::fs::rename(&source, &retired).with_context(|| format!("cannot rename {}", source.display()))?;
    let checked = existing_operator(config).await?.verify(&Default::default()).await;
    let verified = checked.context("the rows were moved, but do not verify")?;
    say!("Moved {}. The ledger's {} entries verify there.", amount(&copied), verified.entries);
    say!("Delete {} once all is well: no later erasure reaches it.", retired.display());
    Ok(())
}

pub async fn recovery(config: &Config, command: RecoveryCommand) -> Result<()> {
    let operator = existing_operator(config).await?;
    operator.notice_restore().await?;
    match command {
        RecoveryCommand::Show => show(&operator).await?,
        RecoveryCommand::NothingSent { cases, undo } => {
            for case in cases {
                operator
                    .clear_after_restore(&[(case, !undo)])
                    .await
                    .with_context(|| format!("case {case}"))?;
            }
        }
        RecoveryCommand::Release => {
            operator.release_after_restore().await?;
            say!("The gap is recorded, and the gateway goes on. Actions in doubt wait in the staff's inbox.");
        }
    }
    Ok(())
}

async fn show(operator: &Operator) -> Result<()> {
    let mut page = PageRequest { limit: Some(usize::MAX), cursor: None };
    while let Some(Recovery { noticed_at, last_change, cases, .. }) = operator.recovery(&page).await? {
        if page.cursor.is_none() {
            let from = last_change.map_or("the beginning".to_owned(), |at| format!("about {at}"));
            eprintln!(
                "The gateway is held. Whatever happened between {from} and {noticed_at} is lost: cases opened then, \
                 and changes to people, tokens and settings too. These actions of open cases may have been sent:"
            );
            say!("case\tnothing_sent\tstep\toperation\tstate\tkey");
        }
        for case in &cases.items {
            for suspect in &case.suspects {
                let state = suspect.state.map_or("not_yet_proposed", |state| state.as_str());
                say!(
                    "{}\t{}\t{}\t{}\t{state}\t{}",
                    case.id,
                    case.cleared,
                    suspect.step,
                    suspect.operation,
                    suspect.key
                );
            }
        }
        let Some(next) = cases.next else { return Ok(()) };
        page.cursor = Some(next);
    }
    say!("No restore is waiting to be gone through.");
    Ok(())
}
