use std::{io::Write, path::PathBuf};

use anyhow::{Context, Result, ensure};
use countersign_platform::{ErasureItem, ErasureReason, Selection};
use countersign_types::Id;

use super::{existing_operator, require_installation, say, write_whole};
use crate::{config::Config, wiring};

#[derive(clap::Args)]
pub struct Options {
    /// Its child, split and merged cases, and the records that it created, go with it
    #[arg(value_name = "CASE_ID", required_unless_present_any = ["person", "finish"])]
    cases: Vec<Id>,
    /// Instead, all that holds this e-mail address, phone number, chat id or name. Can be repeated
    #[arg(long, value_name = "IDENTIFIER", conflicts_with = "cases", allow_hyphen_values = true)]
    person: Vec<String>,
    /// A match that is about someone else
    #[arg(long, value_name = "ID", requires = "person")]
    except: Vec<Id>,
    /// Erase what --person finds. Without this, it is only shown
    #[arg(long)]
    yes: bool,
    /// Also erase the cases that have read an erased record, such as a shortlist
    #[arg(long)]
    with_readers: bool,
    /// Show what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Only clear the files of what was erased before
    #[arg(long, conflicts_with_all = ["cases", "person", "with_readers", "dry_run"])]
    finish: bool,
}

#[derive(clap::Args)]
pub struct ExportOptions {
    /// The ZIP file to write
    file: PathBuf,
    /// An e-mail address, phone number, chat id or name. Can be repeated
    #[arg(long, value_name = "IDENTIFIER", required = true, allow_hyphen_values = true)]
    person: Vec<String>,
    /// A match that is about someone else, as `erase --person` lists it
    #[arg(long, value_name = "ID")]
    except: Vec<Id>,
}

pub async fn run(config: &Config, options: Options) -> Result<()> {
    require_installation(config)?;
    let operator = wiring::open(config, wiring::blocks_with_folders(config)?).await?;
    let mut selection = Selection { cases: options.cases.into_iter().collect(), ..Selection::default() };
    let by_person = !options.person.is_empty();
    let mut matches = if by_person { operator.find_person(&options.person).await? } else { Vec::new() };
    ensure!(!by_person || !matches.is_empty(), "nothing matches");
    let mut unknown = options.except.clone();
    unknown.retain(|id| matches.iter().all(|item| item.id != *id));
    matches.retain(|item| !options.except.contains(&item.id));
    matches.iter().for_each(|item| selection.add(item.kind, item.id));

    let mut extent = operator.extent(&selection).await?;
    // A mistyped id would spare nothing, and someone else's data would go.
    unknown.retain(|id| extent.goes.iter().chain(&extent.stays).all(|item| item.id != *id));
    if let Some(id) = unknown.first() {
        anyhow::bail!("--except names {id}, which is not among what was found");
    }
    if options.with_readers {
        let readers = extent.stays.iter().filter(|item| item.reason == ErasureReason::Reader);
        selection.cases.extend(readers.map(|item| item.id).filter(|id| !options.except.contains(id)));
        extent = operator.extent(&selection).await?;
    }
    if let Some(item) = extent.goes.iter().find(|item| options.except.contains(&item.id)) {
        anyhow::bail!(
            "the {} {} cannot be left out. {}",
            item.kind.as_str(),
            item.id,
            item.reason.sentence()
        );
    }
    for item in &mut extent.goes {
        item.reason =
            matches.iter().find(|found| found.id == item.id).map_or(item.reason, |found| found.reason);
    }
    if options.dry_run || (by_person && !options.yes) {
        list("Would erase", &extent.goes, true)?;
        list("Would stay, and may hold some of the data", &extent.stays, true)?;
        ensure!(options.dry_run, "nothing was erased. Check the list, and repeat this with --yes");
        return Ok(());
    }

    let erased = operator.erase(&selection).await?;
    operator
        .sweep()
        .await
        .context("the data is erased, but the files are not cleared yet. Run `countersign erase --finish`")?;
    operator.ledger().seal().await?;
    list("Erased", &extent.goes, false)?;
    list("These stay, and may hold some of the data", &extent.stays, false)?;
    if erased.is_empty() {
        say!("Nothing was left to erase. The files are cleared.");
    }
    Ok(())
}

pub async fn export(config: &Config, ExportOptions { file, person, except }: ExportOptions) -> Result<()> {
    let operator = existing_operator(config).await?;
    write_whole(&file, async |out| Ok(out.write_all(&operator.export_person(&person, &except).await?)?))
        .await?;
    say!("Wrote {}. Read it before you pass it on: it can name other people.", file.display());
    Ok(())
}

/// What an erasure prints may be logged, so that holds no titles.
fn list(heading: &str, items: &[ErasureItem], titled: bool) -> Result<()> {
    if !items.is_empty() {
        say!("{heading}:");
    }
    for item in items {
        let title = if titled { format!(" {:?}", item.title) } else { String::new() };
        let obstacle = item.obstacle.map(|obstacle| format!(" It {obstacle}.")).unwrap_or_default();
        say!(
            "  {} {} of {}{title}. {}.{obstacle}",
            item.kind.as_str(),
            item.id,
            item.character,
            item.reason.sentence()
        );
    }
    Ok(())
}
