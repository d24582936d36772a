//! Models and connectors that admins add on the web. Their secrets are stored encrypted, and never shown again.

use std::sync::Arc;

use countersign_blocks::{Entered, Message, ModelRequest, ProviderKind, Readiness, Role, Supplier};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Actor, Change, Error, Outcome, Platform, Result,
    authority::{Amendment, Directory, Grant},
};

pub const MODEL_KIND: &str = "model";

#[derive(Default)]
pub struct Providers {
    supplier: Option<Arc<dyn Supplier>>,
    /// What this node's models and connectors were last built from.
    built_from: Mutex<Option<Vec<Provider>>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Provider {
    pub kind: String,
    pub name: String,
    /// All of its form but the secrets.
    pub values: Map<String, Value>,
    /// The names of the secrets that are set.
    pub secrets: Vec<String>,
    /// Where it sends data. Of an address that is itself secret, only the origin.
    pub places: Vec<String>,
    /// The nonce, then their values, which decrypt only beside all the fields above.
    encrypted: String,
}

#[derive(Debug, Clone)]
pub struct ProvidersView {
    pub kinds: Vec<ProviderKind>,
    pub entered: Vec<Provider>,
    /// The name of each model on this node, with what it is.
    pub models: Vec<(String, String)>,
    /// The name and description of each connector.
    pub connectors: Vec<(String, String)>,
}

impl Providers {
    pub fn new(supplier: Option<Arc<dyn Supplier>>) -> Self {
        Self { supplier, ..Self::default() }
    }

    fn kind(&self, name: &str) -> Result<&ProviderKind> {
        self.supplier
            .iter()
            .flat_map(|supplier| supplier.kinds())
            .find(|kind| kind.name == name)
            .ok_or(Error::NotFound("kind of provider"))
    }
}

impl Provider {
    pub(crate) fn key(&self) -> (String, String) {
        (self.kind.clone(), self.name.clone())
    }

    pub(crate) fn loosening(&self) -> String {
        let places =
            if self.places.is_empty() { String::new() } else { format!(" ({})", self.places.join(", ")) };
        format!("Case data may go to the {} `{}`{places}.", self.kind, self.name)
    }

    pub(crate) fn save(&self, amendment: &mut Amendment) {
        amendment.log("provider.saved", None, json!({ "kind": self.kind, "name": self.name }));
        amendment.put(Grant::Provider(self.clone()));
    }

    pub(crate) fn remove(&self, amendment: &mut Amendment) {
        amendment.log("provider.removed", None, json!({ "kind": self.kind, "name": self.name }));
        amendment.remove(&Grant::Provider(self.clone()));
    }

    fn context(&self) -> String {
        json!([self.kind, self.name, self.values, self.secrets, self.places]).to_string()
    }
}

impl Platform {
    pub fn providers(&self, actor: &Actor) -> Result<ProvidersView> {
        self.policy.may_administer(actor)?;
        let described = |(name, model): (String, Arc<dyn countersign_blocks::Model>)| {
            let place = if model.info().local { "local" } else { "hosted" };
            (name, format!("{} ({place})", model.info().name))
        };
        Ok(ProvidersView {
            kinds: self.providers.supplier.iter().flat_map(|supplier| supplier.kinds()).cloned().collect(),
            entered: actor.directory().providers.values().cloned().collect(),
            models: self.named_models().into_iter().map(described).collect(),
            connectors: self.gateway.descriptions(),
        })
    }

    /// Always a loosening, since case data goes wherever it says. A secret that is left out is kept,
    /// unless an address changed: it must not follow to a place that it was not typed for.
    pub async fn save_provider(
        &self,
        actor: &Actor,
        kind: &str,
        name: &str,
        mut form: Map<String, Value>,
    ) -> Result<Outcome> {
        self.policy.may_administer(actor)?;
        let known = self.providers.kind(kind)?;
        let is_secret = |field: &str| {
            known.form.json().pointer(&format!("/properties/{field}/writeOnly")) == Some(&Value::Bool(true))
        };
        let old = actor.directory().providers.get(&(kind.to_owned(), name.to_owned()));
        let mut kept = old.map(|old| self.secrets_of(old)).transpose()?.unwrap_or_default();
        kept.retain(|field, _| !form.contains_key(field));
        let first_kept = kept.keys().next().cloned();
        form.extend(kept);
        let places = places(&form, is_secret);
        if let Some(field) = first_kept.filter(|_| old.is_some_and(|old| old.places != places)) {
            return Err(Error::invalid(&field, "must be typed again, because the address changed"));
        }
        let (secrets, values): (Map<_, _>, Map<_, _>) =
            form.into_iter().partition(|(field, _)| is_secret(field));
        let mut provider = Provider {
            kind: kind.to_owned(),
            name: name.to_owned(),
            values,
            secrets: secrets.keys().cloned().collect(),
            places,
            encrypted: String::new(),
        };
        provider.encrypted = self.key.encrypt(&provider.context(), &serde_json::to_vec(&secrets)?)?;
        self.change(actor, Change::SaveProvider(provider)).await
    }

    /// Tries a model, or a connector's service, without any case data. The inner result is for the admin to read.
    pub async fn check_provider(
        &self,
        actor: &Actor,
        kind: &str,
        name: &str,
    ) -> Result<Result<String, String>> {
        self.policy.may_administer(actor)?;
        if kind != MODEL_KIND {
            return self.gateway.health(kind).await.ok_or(Error::NotFound("connector"));
        }
        let model = self.model_named(name).ok_or(Error::NotFound("model"))?;
        if let Readiness::Preparing(why) | Readiness::Unavailable(why) = model.readiness() {
            return Ok(Err(why));
        }
        let schema = json!({ "type": "object", "required": ["ok"], "additionalProperties": false, "properties": { "ok": { "type": "boolean" } } });
        let messages = vec![Message {
            role: Role::User,
            content: r#"Reply with only this JSON: {"ok": true}"#.to_owned(),
        }];
        let request = ModelRequest {
            messages,
            shared_messages: 0,
            schema_name: "check".to_owned(),
            schema,
            max_output_tokens: 32,
            quotes: Vec::new(),
        };
        let started = std::time::Instant::now();
        Ok(match model.complete(&request).await {
            Ok(reply) if serde_json::from_str::<Map<_, _>>(&reply.text).is_ok() => {
                Ok(format!("It answered in JSON after {:.1?}.", started.elapsed()))
            }
            Ok(_) => {
                Err("It answered, but not in JSON. Check that the server supports structured output."
                    .to_owned())
            }
            Err(error) => Err(error.to_string()),
        })
    }

    /// Refuses a provider that could not be built, before anyone is asked to approve it.
    pub(crate) fn check_buildable(&self, provider: &Provider, directory: &Directory) -> Result<()> {
        let kind = self.providers.kind(&provider.kind)?;
        let is_name = (1..=40).contains(&provider.name.len())
            && provider.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
        if !is_name || (!kind.many && provider.name != kind.name) {
            return Err(Error::invalid("name", "must be up to 40 lower-case letters, digits, - and _"));
        }
        if kind.in_file.contains(&provider.name) {
            return Err(Error::invalid(
                "name",
                "is set in the configuration file, and can be changed only there",
            ));
        }
        let others = directory.providers.values().filter(|other| other.key() != provider.key());
        let entered = self.entered(others.chain([provider]))?;
        let form = entered.get(&provider.kind).and_then(|named| named.get(&provider.name));
        kind.form.check(form.unwrap_or(&Value::Null)).map_err(Error::Invalid)?;
        let built = self.providers.supplier.as_ref().map(|supplier| supplier.build(&entered)).transpose();
        built.map(drop).map_err(|why| Error::invalid("", format!("cannot be used: {why}")))
    }

    /// Called with each new directory, before anything uses it.
    pub(crate) async fn follow_providers(&self, directory: &Directory) -> Result<()> {
        let wanted: Vec<_> = directory.providers.values().cloned().collect();
        let Some(supplier) = self
            .providers
            .supplier
            .as_ref()
            .filter(|_| directory.intact && self.providers.built_from.lock().as_ref() != Some(&wanted))
        else {
            return Ok(());
        };
        match self
            .entered(&wanted)
            .map_err(|error| error.to_string())
            .and_then(|entered| supplier.build(&entered))
        {
            Ok(supplied) => {
                self.gateway.replace(supplied.connectors, supplied.mailer);
                *self.models.write() = supplied.models;
                *self.providers.built_from.lock() = Some(wanted);
            }
            // At the start, with nothing entered, only the operator can mend it.
            Err(why) if wanted.is_empty() && self.providers.built_from.lock().is_none() => {
                return Err(Error::Unavailable(format!("The configuration cannot be used: {why}")));
            }
            Err(why) => self.raise_alarm(&format!("The models and connectors cannot be used: {why}")).await,
        }
        Ok(())
    }

    fn entered<'p>(&self, providers: impl IntoIterator<Item = &'p Provider>) -> Result<Entered> {
        let mut entered = Entered::new();
        for provider in providers {
            let form = provider.values.clone().into_iter().chain(self.secrets_of(provider)?).collect();
            entered
                .entry(provider.kind.clone())
                .or_default()
                .insert(provider.name.clone(), Value::Object(form));
        }
        Ok(entered)
    }

    fn secrets_of(&self, provider: &Provider) -> Result<Map<String, Value>> {
        let altered = || Error::invalid("encrypted", "does not belong to these values");
        let plain = self.key.decrypt(&provider.context(), &provider.encrypted).ok_or_else(altered)?;
        Ok(serde_json::from_slice(&plain)?)
    }
}

/// The fields that say where a provider is, as an admin may see them.
fn places(form: &Map<String, Value>, is_secret: impl Fn(&str) -> bool) -> Vec<String> {
    let addresses = form
        .iter()
        .filter(|(field, _)| ["url", "host", "port", "server"].iter().any(|word| field.contains(word)));
    let origin = |address: &Value| {
        address.as_str()?.trim().parse().ok().map(|url: url::Url| url.origin().ascii_serialization())
    };
    let shown = |field: &str, address: &Value| match is_secret(field) {
        true => origin(address).unwrap_or_default(),
        false => address.as_str().map_or_else(|| address.to_string(), str::to_owned),
    };
    let mut places: Vec<_> =
        addresses.map(|(field, address)| format!("{field}: {}", shown(field, address))).collect();
    places.sort();
    places
}
