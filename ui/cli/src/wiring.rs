//! Names the tools and the shipped packages. `providers` names the models and connectors.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result};
use countersign_blocks::{Supplied, Tool};
use countersign_document_text::{DocumentText, Worker};
use countersign_injection_scan::InjectionScan;
use countersign_packages::{read_dir, read_embedded};
use countersign_pii_redact::PiiRedact;
use countersign_platform::{Blocks, Clock, Operator, PackageSource, Setup};
use include_dir::{Dir, include_dir};

use crate::{
    config::Config,
    providers::{Sources, is_outside_block},
};

pub static CHARACTERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../characters");
static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../blocks/skills");

/// The argument that makes this program a child that reads one document.
pub const READ_DOCUMENT: &str = "__read-document";

/// On Linux, a path that still works after an upgrade has replaced the file.
fn this_program() -> Result<std::path::PathBuf> {
    let running = Path::new("/proc/self/exe");
    Ok(if running.exists() { running.to_owned() } else { std::env::current_exe()? })
}

/// The built-in blocks without any model or credential, and the outside ones: all that checking packages needs.
pub fn bare_blocks(config: &Config) -> Result<Blocks> {
    Ok(gather(&Config::empty(&config.data), config)?.0)
}

/// As [`bare_blocks`], with the configured outbox and watched folder, which erasure must reach.
pub fn blocks_with_folders(config: &Config) -> Result<Blocks> {
    let mut folders = Config::empty(&config.data);
    folders
        .connectors
        .extend(config.connectors.get_key_value("files").map(|(name, table)| (name.clone(), table.clone())));
    Ok(gather(&folders, config)?.0)
}

pub fn outside_blocks(config: &Config) -> Result<countersign_outside::Found> {
    let sources = Sources::new(&Config::empty(&config.data))?;
    sources.find_outside(config, &blocks(sources.in_file()?)?)
}

/// The blocks as configured. The embedded model starts once it is known that admins entered no other.
pub fn serving_blocks(config: &Config) -> Result<Blocks> {
    let (blocks, sources) = gather(config, config)?;
    Ok(Blocks { supplier: Some(Arc::new(sources)), ..blocks })
}

/// The models and built-in connectors of one configuration, with the outside blocks of another.
fn gather(built_in: &Config, outside: &Config) -> Result<(Blocks, Sources)> {
    let mut sources = Sources::new(built_in)?;
    let mut blocks = blocks(sources.in_file()?)?;
    sources.add_outside(outside, &mut blocks)?;
    Ok((blocks, sources))
}

type MakeTool = fn(&Worker) -> Result<Arc<dyn Tool>>;

/// By name, so that a command which runs one need not wait for the others to be set up.
const TOOLS: [(&str, MakeTool); 6] = [
    ("document_text", |reader| Ok(Arc::new(DocumentText::new(reader.clone())?))),
    ("document_write", |_| Ok(Arc::new(countersign_document_write::tool()?))),
    ("cite_sources", |_| Ok(Arc::new(countersign_cite_sources::tool()?))),
    ("check_numbers", |_| Ok(Arc::new(countersign_check_numbers::tool()?))),
    ("rubric_rank", |_| Ok(Arc::new(countersign_rubric_rank::tool()?))),
    ("pii_redact", |_| Ok(Arc::new(countersign_pii_redact::tool()?))),
];
/// The platform also calls it itself, so [`blocks`] makes it once, for both uses.
const SCANNER: (&str, MakeTool) = ("injection_scan", |_| Ok(Arc::new(InjectionScan::new()?)));

fn document_reader() -> Result<Worker> {
    Ok(Worker::Command { program: this_program()?, args: vec![READ_DOCUMENT.to_owned()] })
}

/// For a program with one thread: the tool of that name, or all of them if there is none.
pub fn tools_by_themselves(name: Option<&str>) -> Result<Vec<Arc<dyn Tool>>> {
    #[cfg(target_os = "linux")]
    let reader = Worker::Fork;
    #[cfg(not(target_os = "linux"))]
    let reader = document_reader()?;
    let all = TOOLS.iter().chain([&SCANNER]);
    match all.clone().find(|(known, _)| Some(*known) == name) {
        Some((_, make)) => Ok(vec![make(&reader)?]),
        None => all.map(|(_, make)| make(&reader)).collect(),
    }
}

fn blocks(Supplied { connectors, models, mailer }: Supplied) -> Result<Blocks> {
    let (reader, scanner) = (document_reader()?, Arc::new(InjectionScan::new()?));
    let mut tools = TOOLS.iter().map(|(_, make)| make(&reader)).collect::<Result<Vec<_>>>()?;
    tools.push(Arc::clone(&scanner) as _);
    Ok(Blocks {
        tools,
        connectors,
        models,
        mailer,
        supplier: None,
        redactor: Arc::new(PiiRedact),
        scanner,
        shared_skills: read_embedded(&SKILLS),
    })
}

pub async fn open(config: &Config, blocks: Blocks) -> Result<Operator> {
    let is_connector =
        |name: &String| blocks.connectors.iter().any(|connector| connector.manifest().name == *name);
    if let Some(unknown) =
        config.limits.keys().find(|name| !is_connector(name) && !is_outside_block(config, name))
    {
        anyhow::bail!("[limits.{unknown}] names no connector");
    }
    let mut private = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    private
        .recursive(true)
        .create(&config.data)
        .with_context(|| format!("cannot create {}", config.data.display()))?;
    let setup = Setup {
        data: config.data.clone(),
        database: config.database()?,
        blocks,
        limits: config.limits.clone(),
        clock: Clock::default(),
    };
    Ok(Operator::open(setup).await?)
}

pub fn shipped_slugs() -> Vec<String> {
    CHARACTERS.dirs().map(|folder| folder.path().display().to_string()).collect()
}

/// The shipped packages, and those in each configured folder. Such a folder may also be a package itself.
pub fn package_sources(config: &Config) -> Result<Vec<PackageSource>> {
    let shipped = CHARACTERS.dirs().map(|folder| PackageSource {
        origin: format!("the shipped {}", folder.path().display()),
        files: Ok(read_embedded(folder)),
        shipped: true,
    });
    let mut sources: Vec<_> = shipped.collect();
    for parent in config.packages.iter().map(|folder| config.data.join(folder)) {
        let mut folders = vec![parent.clone()];
        if !parent.join("character.yaml").exists() {
            let entries =
                fs::read_dir(&parent).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            folders = entries.with_context(|| format!("cannot read the packages in {}", parent.display()))?;
            folders.retain(|folder| {
                ["character.yaml", "workflow.yaml"].iter().any(|file| folder.join(file).exists())
            });
            folders.sort();
        }
        let own = |folder: &Path| PackageSource {
            origin: folder.display().to_string(),
            files: read_dir(folder),
            shipped: false,
        };
        sources.extend(folders.iter().map(|folder| own(folder)));
    }
    Ok(sources)
}
