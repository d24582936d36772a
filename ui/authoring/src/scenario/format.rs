//! A scenario file.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use countersign_platform::{Resolution, Upload};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

pub type Fields = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(default)]
    pub settings: Fields,
    #[serde(default)]
    pub oversight: Fields,
    /// Each with their groups.
    #[serde(default)]
    pub people: BTreeMap<String, Vec<String>>,
    /// By type, then by key.
    #[serde(default)]
    pub records: BTreeMap<String, BTreeMap<String, Fields>>,
    pub steps: Vec<Spanned<Fields>>,
}

pub struct Step {
    pub act: Act,
    pub how: How,
}

/// The keys that can stand beside a step's verb.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct How {
    pub by: Option<String>,
    pub comment: Option<String>,
    pub reviewed: bool,
    /// Words of the refusal that the step must meet.
    pub refused: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Act {
    Model(ModelScript),
    Service(ServiceScript),
    Open {
        #[serde(default)]
        input: Fields,
        #[serde(default)]
        files: Vec<File>,
    },
    Receive {
        text: String,
        from: Option<String>,
        name: Option<String>,
        #[serde(default)]
        files: Vec<File>,
    },
    Message(String),
    Case(usize),
    Approve(String),
    Reject(String),
    RequestChanges(String),
    Edit {
        step: String,
        payload: Fields,
    },
    Complete {
        step: String,
        values: Value,
    },
    Resolve {
        step: String,
        with: Resolution,
    },
    Record {
        #[serde(rename = "type")]
        kind: String,
        key: String,
        values: Option<Fields>,
    },
    Settings(Fields),
    Pass(Value),
    Cancel(String),
    Reopen(Option<String>),
    Expect(Fields),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelScript {
    pub step: String,
    /// Words that the case's part of the prompt must hold.
    pub when: Option<String>,
    pub reply: Option<Value>,
    #[serde(default)]
    pub replies: Vec<Value>,
    #[serde(default)]
    pub down: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServiceScript {
    pub operation: String,
    /// A pattern that the payload must fit.
    pub when: Option<Value>,
    pub reply: Option<Value>,
    pub fails: Option<Failure>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Busy,
    Refused,
    Unknown,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a file is a path, or has a `name` and a `text`")]
pub enum File {
    Path(String),
    Written { name: String, text: String },
}

/// With the loader's rules: `no` and `007` are text.
pub fn yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
    serde_saphyr::from_str_with_options(text.trim_start_matches('\u{feff}'), options)
        .map_err(|error| anyhow!("{}", error.without_snippet()))
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self> {
        yaml(&fs::read_to_string(path)?)
    }
}

impl Act {
    /// Whether it is an approver's to do.
    pub fn decides(&self) -> bool {
        matches!(self, Self::Approve(_) | Self::Reject(_) | Self::RequestChanges(_) | Self::Edit { .. })
    }
}

impl Step {
    pub fn read(mut written: Fields) -> Result<Self> {
        let beside = ["by", "comment", "reviewed", "refused"].map(|key| written.shift_remove_entry(key));
        let how = serde_json::from_value(beside.into_iter().flatten().collect())?;
        if written.len() != 1 {
            bail!("a step does one thing, and this has {:?}", Vec::from_iter(written.keys()));
        }
        let step = Self { act: serde_json::from_value(written.into())?, how };
        let is_for_platform = !matches!(step.act, Act::Expect(_) | Act::Model(_) | Act::Service(_));
        ensure!(is_for_platform || step.how.refused.is_none(), "this step cannot be `refused`");
        Ok(step)
    }

    pub fn checks(&self) -> bool {
        matches!(&self.act, Act::Expect(fields) if !fields.is_empty()) || self.how.refused.is_some()
    }
}

impl File {
    pub fn read(self, folder: &Path) -> Result<Upload> {
        self.read_with(|name| {
            let path = folder.join(name);
            fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        })
    }

    pub fn read_with(self, read: impl FnOnce(&str) -> Result<Vec<u8>>) -> Result<Upload> {
        let (name, bytes) = match self {
            Self::Written { name, text } => (name, text.into_bytes()),
            Self::Path(name) => {
                let bytes = read(&name)?;
                (name, bytes)
            }
        };
        let media_type = mime_guess::from_path(&name).first_or_octet_stream().to_string();
        Ok(Upload { name, media_type, bytes })
    }
}
