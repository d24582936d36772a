//! One folder as a connector.

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use countersign_blocks::{Call, Connector, Delivery, FileRef, Manifest, Operation, Risk, Route, async_trait};
use countersign_http::{ExposeSecret, Failure, delivery, parse_url};
use countersign_types::Digest;
use serde_json::Value;

use crate::{
    Host, Settings, command,
    endpoint::Endpoint,
    folder::Snapshot,
    manifest::{Claims, Kind},
    mcp::Server,
    program::Program,
    settings::Secrets,
};

pub struct Block {
    manifest: Arc<Manifest>,
    claimed: Vec<Risk>,
    files: Arc<Snapshot>,
    digest: Digest,
    pinned: bool,
    /// None until the operator gives a URL.
    runner: Option<Runner>,
    account: String,
    tools: BTreeMap<String, String>,
    secrets: Secrets,
    timeout: Duration,
}

enum Runner {
    Command(Program),
    Http(Endpoint),
    Mcp(Server),
}

impl Block {
    pub(crate) fn load(name: &str, folder: &Path, host: &Host<'_>) -> Result<Self, String> {
        if host.taken.iter().any(|taken| taken == name) {
            return Err(format!("`{name}` is the name of a built-in block. Rename it"));
        }
        let unset = Settings::default();
        let settings = host.settings.get(name).unwrap_or(&unset);
        let (files, manifest) = Snapshot::take(folder)?;
        let digest = files.digest();
        let pinned = settings.pins(digest)?;
        let claims = Claims::parse(&manifest.ok_or("it has no block.yaml")?, name)?;

        let (run, timeout) = (&claims.run, claims.run.timeout()?);
        let url = settings.url.as_ref().map(ExposeSecret::expose_secret).or(run.url.as_deref());
        let url = url.map(|url| parse_url("url", url)).transpose()?;
        let secrets = Secrets::new(settings, url.as_ref())?;
        // A URL can hold a secret, so only its origin is shown.
        let address = url.as_ref().map(|url| {
            let hash = Digest::of(&[url.as_str().as_bytes()]).to_string();
            format!(" at {} (address {hash:.12})", url.origin().ascii_serialization())
        });
        let program = |command| Program::new(command, &files.root, &host.homes.join(name), &secrets);
        let endpoint = |url| Endpoint::new(&format!("The block `{name}`"), url, host.http, timeout, &secrets);
        let runner = match (run.kind, run.command.as_deref(), url) {
            (_, Some(_), Some(_)) => return Err("it has both a `command` and a `url`".to_owned()),
            (Kind::Command, None, _) => return Err("the kind `command` needs `run.command`".to_owned()),
            (Kind::Http, Some(_), _) => return Err("the kind `http` takes no `run.command`".to_owned()),
            (Kind::Command, Some(command), _) => Some(Runner::Command(program(command)?)),
            (Kind::Mcp, Some(command), _) => Some(Runner::Mcp(Server::Stdio(program(command)?))),
            (Kind::Http, _, Some(url)) => Some(Runner::Http(endpoint(url)?)),
            (Kind::Mcp, _, Some(url)) => Some(Runner::Mcp(Server::Http(endpoint(url)?))),
            (_, None, None) => None,
        };
        Ok(Self {
            claimed: claims.operations.values().map(|operation| operation.risk).collect(),
            tools: run.tools.clone(),
            manifest: Arc::new(claims.classify(&settings.risk, pinned)?),
            files: Arc::new(files),
            account: format!("{name}{}, digest {digest}", address.unwrap_or_default()),
            digest,
            pinned,
            runner,
            secrets,
            timeout,
        })
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn is_pinned(&self) -> bool {
        self.pinned
    }

    /// Each operation as it counts here, with the risk that its author gave it.
    pub fn operations(&self) -> impl Iterator<Item = (&str, &Operation, Risk)> {
        let operations = self.manifest.operations.iter().zip(&self.claimed);
        operations.map(|((name, operation), claimed)| (name.as_str(), operation, *claimed))
    }

    /// How it runs, for people.
    pub fn provider(&self) -> &'static str {
        match self.runner {
            Some(Runner::Command(_)) => "Outside command",
            Some(Runner::Http(_)) => "Outside HTTP endpoint",
            Some(Runner::Mcp(_)) => "Outside MCP server",
            None => "No URL yet",
        }
    }

    fn runner(&self) -> Result<&Runner, String> {
        let name = &self.manifest.name;
        self.runner.as_ref().ok_or_else(|| {
            format!("The block `{name}` has no URL. An operator can set `url` under [blocks.{name}] in countersign.toml.")
        })
    }

    fn operation(&self, name: &str, payload: &Value) -> Result<&Operation, String> {
        let block = &self.manifest.name;
        if matches!(self.runner()?, Runner::Mcp(_)) && !FileRef::find_all(payload).is_empty() {
            return Err(format!("The block `{block}` is an MCP server, which cannot be sent files."));
        }
        self.manifest
            .operations
            .get(name)
            .ok_or_else(|| format!("The block `{block}` has no operation `{name}`."))
    }

    fn tool<'a>(&'a self, operation: &'a str) -> &'a str {
        self.tools.get(operation).map_or(operation, String::as_str)
    }

    /// The only way to a runner that is about to run.
    async fn verified_runner(&self) -> Result<&Runner, String> {
        let files = Arc::clone(&self.files);
        let verified = tokio::task::spawn_blocking(move || files.verify()).await;
        verified.unwrap_or_else(|error| Err(error.to_string())).map_err(|difference| {
            format!(
                "The folder of the block `{}` has changed since the server started: {difference}. \
                 An operator can restore it, or review it and restart.",
                self.manifest.name
            )
        })?;
        self.runner()
    }

    async fn attempt(&self, call: Call<'_>) -> Result<Value, Failure> {
        let operation = self.operation(call.operation, call.payload).map_err(Failure::refused)?;
        let (secrets, only_reads) = (&self.secrets, operation.risk == Risk::Read);
        let output = match self.verified_runner().await.map_err(Failure::refused)? {
            Runner::Command(program) => command::run(program, secrets, self.timeout, call).await,
            Runner::Http(endpoint) => endpoint.call(call).await,
            Runner::Mcp(server) => {
                server.call(secrets, self.timeout, self.tool(call.operation), call, only_reads).await
            }
        };
        let output = output.map_err(|failure| if only_reads { failure.of_read() } else { failure })?;
        operation.output.check(&output).map_err(|errors| {
            let reason = format!(
                "The block's output does not fit its manifest: {}.",
                secrets.quote(&errors.to_string())
            );
            if only_reads { Failure::refused(reason) } else { Failure::unknown(reason) }
        })?;
        Ok(output)
    }
}

#[async_trait]
impl Connector for Block {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        let idempotent = self.operation(operation, payload)?.idempotent;
        Ok(Route { provider: self.provider().to_owned(), account: self.account.clone(), idempotent })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        delivery(self.attempt(call).await)
    }

    async fn health(&self) -> Result<String, String> {
        let found = match self.verified_runner().await? {
            Runner::Command(_) => "The command was not run, since that could have an effect.",
            Runner::Http(endpoint) => {
                let connected = endpoint.service.connect().await;
                connected.map_err(|error| format!("The endpoint could not be reached: {error}."))?;
                "The endpoint accepts connections. Nothing was sent."
            }
            Runner::Mcp(server) => {
                let offered = server.tools(&self.secrets, self.timeout).await?;
                let mut wanted = self.manifest.operations.keys().map(|operation| self.tool(operation));
                if let Some(missing) = wanted.find(|tool| !offered.iter().any(|name| name == tool)) {
                    return Err(format!("The MCP server has no tool `{missing}`."));
                }
                "The MCP server has every tool that the manifest lists."
            }
        };
        Ok(format!("Its files are unchanged. {found}"))
    }
}
