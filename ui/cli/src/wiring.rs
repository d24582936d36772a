//! The one place that names the blocks and the shipped packages.

use std::{collections::BTreeMap, fs, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use countersign_blocks::{Model, Tool};
use countersign_check_numbers::CheckNumbers;
use countersign_cite_sources::CiteSources;
use countersign_document_text::{DocumentText, Worker};
use countersign_files::Files;
use countersign_injection_scan::InjectionScan;
use countersign_openai_compatible::OpenAiCompatible;
use countersign_packages::{read_dir, read_embedded};
use countersign_pii_redact::PiiRedact;
use countersign_platform::{Blocks, Clock, Operator, PackageSource, Setup};
use countersign_rubric_rank::RubricRank;
use countersign_webhook::Webhook;
use include_dir::{Dir, include_dir};

use crate::config::{Config, Connectors};

pub static CHARACTERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../characters");
static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../blocks/skills");

/// The argument that makes this program a child that reads one document.
pub const READ_DOCUMENT: &str = "__read-document";

/// On Linux, a path that still works after an upgrade has replaced the file.
fn this_program() -> Result<std::path::PathBuf> {
    let running = Path::new("/proc/self/exe");
    Ok(if running.exists() { running.to_owned() } else { std::env::current_exe()? })
}

/// Credentials must follow no redirect, so no connector or model server gets one followed.
fn http(redirects: reqwest::redirect::Policy) -> Result<reqwest::Client> {
    let client = reqwest::Client::builder().user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")));
    client.redirect(redirects).connect_timeout(Duration::from_secs(10)).build().context("cannot set up HTTP")
}

/// The blocks without any model or credential, which is all that checking packages needs.
pub fn bare_blocks(data: &Path) -> Result<Blocks> {
    blocks(data, Connectors::default(), &http(reqwest::redirect::Policy::none())?)
}

/// The blocks as configured. It starts the embedded model's download if that is needed.
pub fn serving_blocks(config: &mut Config) -> Result<Blocks> {
    let http = http(reqwest::redirect::Policy::none())?;
    let blocks = blocks(&config.data, std::mem::take(&mut config.connectors), &http)?;
    let mut models = BTreeMap::<String, Arc<dyn Model>>::new();
    for (name, server) in std::mem::take(&mut config.models) {
        let model =
            OpenAiCompatible::new(server, http.clone()).with_context(|| format!("in [models.{name}]"))?;
        models.insert(name.clone(), Arc::new(model.named(&name)));
    }
    let is_fallback = models.values().any(|model| model.terms().fallback.as_deref() == Some("embedded"));
    let mut vacant = vec!["default", "embedded"];
    vacant.retain(|name| !models.contains_key(*name) && (*name == "default" || is_fallback));
    if !vacant.is_empty()
        && config.embedded.enabled
        && let Some(model) = embedded_model(config)?
    {
        models.extend(vacant.iter().map(|name| (name.to_string(), Arc::clone(&model))));
    }
    let models = countersign_platform::arrange_models(models).map_err(anyhow::Error::msg)?;
    Ok(Blocks { models, ..blocks })
}

fn blocks(data: &Path, connectors: Connectors, http: &reqwest::Client) -> Result<Blocks> {
    let scan = Arc::new(InjectionScan::new()?);
    let tools: Vec<Arc<dyn Tool>> = vec![
        Arc::new(DocumentText::new(Worker {
            program: this_program()?,
            args: vec![READ_DOCUMENT.to_owned()],
        })?),
        Arc::new(PiiRedact::new()?),
        scan.clone(),
        Arc::new(CiteSources::new()?),
        Arc::new(CheckNumbers::new()?),
        Arc::new(RubricRank::new()?),
    ];
    Ok(Blocks {
        tools,
        connectors: vec![
            Arc::new(Webhook::new(connectors.webhook, http.clone()).context("in [connectors.webhook]")?),
            Arc::new(Files::new(connectors.files, data).context("in [connectors.files]")?),
        ],
        models: BTreeMap::new(),
        redactor: Arc::new(PiiRedact::new()?),
        scanner: scan,
        shared_skills: read_embedded(&SKILLS),
    })
}

#[cfg(feature = "embedded")]
fn embedded_model(config: &Config) -> Result<Option<Arc<dyn Model>>> {
    use countersign_embedded::{Embedded, ModelSpec};

    let choices = || format!("`embedded.model` must be one of {:?}", ModelSpec::ALL.map(|spec| spec.name()));
    let spec = config
        .embedded
        .model
        .as_deref()
        .map_or(Some(ModelSpec::DEFAULT), ModelSpec::named)
        .with_context(choices)?;
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(Into::into)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let shared = cache.map_or_else(|| config.data.join("models"), |cache| cache.join("countersign/models"));
    let folder = config.embedded.folder.as_ref().map_or(shared, |folder| config.data.join(folder));
    if let Some(notice) = spec.notice(&folder) {
        eprintln!(
            "{notice}\nTo do without it, start again with --no-model, or with --model-url URL --model NAME.\n"
        );
    }
    Ok(Some(Embedded::start(spec, folder, http(reqwest::redirect::Policy::default())?)))
}

#[cfg(not(feature = "embedded"))]
fn embedded_model(config: &Config) -> Result<Option<Arc<dyn Model>>> {
    let wanted = config.embedded.model.is_some() || config.embedded.folder.is_some();
    anyhow::ensure!(!wanted, "[embedded] is configured, but this build has no embedded model");
    Ok(None)
}

pub async fn open(config: &Config, blocks: Blocks) -> Result<Operator> {
    let is_connector =
        |name: &String| blocks.connectors.iter().any(|connector| connector.manifest().name == *name);
    if let Some(unknown) = config.limits.keys().find(|name| !is_connector(name)) {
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
