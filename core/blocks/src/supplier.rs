use std::{collections::BTreeMap, sync::Arc};

use countersign_types::Schema;
use serde_json::Value;

use crate::{Connector, Model};

/// Builds models and connectors from the configuration file and from what admins entered on the web.
pub trait Supplier: Send + Sync {
    fn kinds(&self) -> &[ProviderKind];

    /// `entered` holds each provider's form, by kind and then by name. The error says what is wrong with it.
    fn build(&self, entered: &Entered) -> Result<Supplied, String>;
}

pub type Entered = BTreeMap<String, BTreeMap<String, Value>>;

/// Something that an admin can add: a model server, a webhook endpoint, a Telegram bot.
#[derive(Debug, Clone)]
pub struct ProviderKind {
    /// `model`, or a connector's name.
    pub name: String,
    pub title: String,
    /// A flat object. A `writeOnly` property is a secret. It must name no file, variable or program of the server.
    pub form: Schema,
    /// Whether there can be several, each with a name. Otherwise the one is named like its kind.
    pub many: bool,
    /// The names that the configuration file sets, which admins cannot change.
    pub in_file: Vec<String>,
}

#[derive(Default)]
pub struct Supplied {
    pub connectors: Vec<Arc<dyn Connector>>,
    pub models: BTreeMap<String, Arc<dyn Model>>,
    /// The block and operation that take `{to, subject, body}`, if real mail is set up. Notices go through it.
    pub mailer: Option<(String, String)>,
}
