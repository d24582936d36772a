use std::{collections::BTreeMap, ops::Deref, path::PathBuf, sync::Arc};

use countersign_blocks::{Connector, Manifest, Model, Operation, Redactor, Scanner, Tool};
use countersign_ledger::Ledger;
use countersign_packages::{Environment, Files, OperationRef};
use countersign_store::{Location, Store};

use crate::{
    Clock, Error, Result,
    alarms::Raised,
    authority::Authority,
    cases::Desks,
    characters::Packages,
    gateway::Gateway,
    identity::Passwords,
    key::{self, InstanceKey, Purpose},
    policy::Policy,
    queue::{Limits, Queue},
    records,
};

/// Everything that the core can call. It knows no block by name.
pub struct Blocks {
    pub tools: Vec<Arc<dyn Tool>>,
    pub connectors: Vec<Arc<dyn Connector>>,
    /// From [`crate::arrange_models`]. A skill that none lists uses `default`, or without it goes to a person.
    pub models: BTreeMap<String, Arc<dyn Model>>,
    pub redactor: Arc<dyn Redactor>,
    pub scanner: Arc<dyn Scanner>,
    pub shared_skills: Files,
    /// See [`countersign_blocks::Supplied::mailer`].
    pub mailer: Option<(String, String)>,
    /// Builds the connectors and models again when admins change theirs.
    pub supplier: Option<Arc<dyn countersign_blocks::Supplier>>,
}

pub struct Setup {
    /// Holds the instance key and the witness file.
    pub data: PathBuf,
    pub database: Location,
    pub blocks: Blocks,
    /// By the connector's name.
    pub limits: BTreeMap<String, Limits>,
    pub clock: Clock,
}

/// Cheap to clone. Every method that touches a case takes an [`crate::Actor`].
#[derive(Clone)]
pub struct Platform(Arc<Parts>);

/// Whoever can read the instance key, and so may act without signing in: the command line.
pub struct Operator(pub(crate) Platform);

pub struct Parts {
    pub(crate) store: Store,
    pub(crate) key: InstanceKey,
    pub(crate) clock: Clock,
    pub(crate) ledger: Ledger,
    pub(crate) authority: Authority,
    pub(crate) passwords: Passwords,
    pub(crate) sign_in_setup: std::sync::OnceLock<crate::SignInSetup>,
    pub(crate) policy: Policy,
    pub(crate) packages: Packages,
    pub(crate) desks: Desks,
    pub(crate) raised: Raised,
    pub(crate) verifying: crate::verification::Verifying,
    pub(crate) metrics: crate::metrics::Metrics,
    pub(crate) sweeper: crate::erasure::Sweeper,
    pub(crate) rehearsals: crate::rehearsal::Rehearsals,
    pub(crate) attention: crate::autonomy::Attention,
    pub(crate) queue: Queue,
    pub(crate) gateway: Gateway,
    pub(crate) providers: crate::providers::Providers,
    site: std::sync::OnceLock<String>,
    pub(crate) tools: BTreeMap<String, Arc<dyn Tool>>,
    pub(crate) models: parking_lot::RwLock<BTreeMap<String, Arc<dyn Model>>>,
    pub(crate) redactor: Arc<dyn Redactor>,
    pub(crate) spent: crate::models::Spent,
    pub(crate) scanner: Arc<dyn Scanner>,
}

impl Blocks {
    /// What packages are checked against.
    pub fn environment(&self) -> Result<Environment> {
        let tools = self.tools.iter().map(|tool| tool.manifest());
        let manifests = tools.chain(self.connectors.iter().map(|connector| connector.manifest()));
        let built_in = [
            records::MANIFEST,
            crate::conversations::MANIFEST,
            crate::internal::MANIFEST,
            crate::sources::MANIFEST,
        ]
        .map(Manifest::parse);
        let built_in = built_in
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| Error::Internal(error.to_string()))?;
        let manifests = manifests.chain(&built_in);
        Ok(Environment {
            catalog: manifests.map(|manifest| (manifest.name.clone(), Arc::clone(manifest))).collect(),
            shared_skills: self.shared_skills.clone(),
            policy_schema: Policy::schema()?,
        })
    }
}

impl Operator {
    /// Creates and migrates what is missing. No work runs until [`Operator::start`].
    pub async fn open(setup: Setup) -> Result<Self> {
        let Setup { data, database, blocks, limits, clock } = setup;
        let store = Store::open(&database).await?;
        // A new key would match no seal, and make a whole database look forged. The second look
        // is for a process that made both the key and the first row in between.
        if !InstanceKey::exists(&data) && Authority::is_in_use(&store).await? && !InstanceKey::exists(&data) {
            return Err(Error::Internal(format!(
                "the database is in use, but {} is missing. Copy that file from a backup or from another node",
                data.join(key::FILE_NAME).display()
            )));
        }
        let key = InstanceKey::load_or_create(&data)?;
        Ok(Self(Platform(Arc::new(Parts {
            ledger: Ledger::new(store.clone(), key.seal(Purpose::Ledger, &[]), data.join("witness")),
            authority: Authority::default(),
            passwords: Passwords::default(),
            sign_in_setup: Default::default(),
            policy: Policy::new()?,
            packages: Packages::new(blocks.environment()?),
            desks: Desks::default(),
            raised: Raised::default(),
            verifying: Default::default(),
            metrics: Default::default(),
            sweeper: crate::erasure::Sweeper::new(&data),
            rehearsals: Default::default(),
            attention: Default::default(),
            queue: Queue::new(limits),
            gateway: Gateway::new(blocks.connectors, blocks.mailer),
            providers: crate::providers::Providers::new(blocks.supplier),
            site: Default::default(),
            tools: blocks.tools.into_iter().map(|tool| (tool.manifest().name.clone(), tool)).collect(),
            models: blocks.models.into(),
            redactor: blocks.redactor,
            spent: Default::default(),
            scanner: blocks.scanner,
            store,
            key,
            clock,
        }))))
    }

    pub fn is_set_up(data: &std::path::Path) -> bool {
        InstanceKey::exists(data)
    }

    /// What tells this installation's backups from others, without opening its database.
    pub fn ledger_name(data: &std::path::Path) -> Result<String> {
        Ok(countersign_ledger::first_key(InstanceKey::load_or_create(data)?.seal(Purpose::Ledger, &[]))
            .to_string())
    }

    /// The address that links in notices begin with, without a closing slash.
    pub fn set_site(&self, site: String) {
        self.0.site.get_or_init(|| site);
    }

    pub fn platform(&self) -> &Platform {
        &self.0
    }

    pub fn ledger(&self) -> &Ledger {
        &self.0.ledger
    }
}

impl Platform {
    /// Succeeds while the database answers.
    pub async fn health(&self) -> Result<()> {
        let answer = tokio::time::timeout(std::time::Duration::from_secs(3), self.directory()).await;
        answer.map_err(|_| countersign_store::StoreError::silent())?.map(drop)
    }

    pub fn now(&self) -> countersign_types::Timestamp {
        self.clock.now()
    }

    pub(crate) fn site(&self) -> &str {
        self.site.get().map_or("", String::as_str)
    }

    pub(crate) fn operation(&self, name: &OperationRef) -> Option<&Operation> {
        self.packages.environment.catalog.get(&name.block)?.operations.get(&name.operation)
    }
}

impl Deref for Platform {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}
