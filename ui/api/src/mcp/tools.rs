//! The platform's own tools. They answer in the shapes of the JSON API.

use countersign_platform::{
    CaseFilter, Error, InboxFilter, ItemId, NewCase, PageRequest, RecordWrite, Written,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Problem,
    approvals::{Action, Approval},
    cases::{Case, CaseSummary},
    records::Record,
    reply::Items,
    request::{self, Caller},
    tasks::Task,
};

#[derive(Clone, Copy)]
pub enum Own {
    ListCharacters,
    ListCases,
    GetCase,
    ListApprovals,
    ListTasks,
    ListRecords,
    GetRecord,
    OpenCase,
    ProposeReply,
    ProposeRecordChange,
}

/// The fields of all tools. Each tool's schema says which it takes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    character: Option<String>,
    case: String,
    limit: Option<usize>,
    cursor: Option<String>,
    r#type: String,
    key: String,
    field: Option<String>,
    equals: Option<String>,
    input: Value,
    idempotency_key: Option<String>,
    text: String,
    values: Map<String, Value>,
}

pub fn text(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

pub fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

pub async fn action(Caller { platform, actor }: &Caller, id: ItemId) -> Result<Value, Problem> {
    Ok(json!(Action::from(platform.approval(actor, id).await?.action)))
}

impl Own {
    pub const ALL: [Self; 10] = [
        Self::ListCharacters,
        Self::ListCases,
        Self::GetCase,
        Self::ListApprovals,
        Self::ListTasks,
        Self::ListRecords,
        Self::GetRecord,
        Self::OpenCase,
        Self::ProposeReply,
        Self::ProposeRecordChange,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ListCharacters => "list_characters",
            Self::ListCases => "list_cases",
            Self::GetCase => "get_case",
            Self::ListApprovals => "list_approvals",
            Self::ListTasks => "list_tasks",
            Self::ListRecords => "list_records",
            Self::GetRecord => "get_record",
            Self::OpenCase => "open_case",
            Self::ProposeReply => "propose_reply",
            Self::ProposeRecordChange => "propose_record_change",
        }
    }

    pub fn only_reads(self) -> bool {
        !matches!(self, Self::OpenCase | Self::ProposeReply | Self::ProposeRecordChange)
    }

    /// What it does, and the schema of its arguments.
    pub fn describe(self) -> (String, Value) {
        let (character, case) = (text("A character's slug."), text("A case's id."));
        let (kind, key) = (text("One of the character's record types."), text("The record's key."));
        let limit = json!({ "type": "integer", "minimum": 1, "description": "50 if absent; never more than 500 are given." });
        let cursor = text("The `next` of the page before.");
        let once = text("A repeat under the same key gives the same case.");
        let inbox = json!({ "character": character, "limit": limit, "cursor": cursor });
        let (description, fields, required): (_, _, &[&str]) = match self {
            Self::ListCharacters => (
                "Lists the kinds of case, each with the schemas of its input and its records.",
                json!({}),
                &[],
            ),
            Self::ListCases => {
                let fields = json!({
                    "q": text("Words that the case must hold."), "character": character,
                    "state": { "type": "string", "enum": ["open", "running", "waiting", "needs_person", "done", "cancelled"] },
                    "from": text("Opened on or after this day, such as 2027-03-31."), "to": text("Opened on or before this day."),
                    "limit": limit, "cursor": cursor,
                });
                ("Lists or searches cases, newest first.", fields, &[])
            }
            Self::GetCase => (
                "Gives a case with its input, files, steps, actions and open tasks.",
                json!({ "case": case }),
                &["case"],
            ),
            Self::ListApprovals => ("Lists the actions that wait for a person's approval.", inbox, &[]),
            Self::ListTasks => ("Lists the tasks that wait for a person.", inbox, &[]),
            Self::ListRecords => {
                let fields = json!({
                    "character": character, "type": kind, "field": text("An indexed field."),
                    "equals": text("The value that `field` must have."), "limit": limit, "cursor": cursor,
                });
                ("Lists a character's records of one type.", fields, &["character", "type"])
            }
            Self::GetRecord => {
                let fields = json!({ "character": character, "type": kind, "key": key });
                ("Gives one record.", fields, &["character", "type", "key"])
            }
            Self::OpenCase => {
                let input =
                    json!({ "type": "object", "description": "Must pass the character's input schema." });
                let fields = json!({ "character": character, "input": input, "idempotency_key": once });
                (
                    "Opens a case, whose workflow then runs as any other's does.",
                    fields,
                    &["character", "input"],
                )
            }
            Self::ProposeReply => {
                let fields = json!({ "case": case, "text": text("The whole reply.") });
                (
                    "Proposes a reply to a case's sender, to be sent once a person approves.",
                    fields,
                    &["case", "text"],
                )
            }
            Self::ProposeRecordChange => {
                let values =
                    json!({ "type": "object", "description": "The fields to change. Null removes one." });
                let fields = json!({ "character": character, "type": kind, "key": key, "values": values, "idempotency_key": once });
                let description = "Opens a case that creates or changes a record once a person approves.";
                (description, fields, &["character", "type", "key", "values"])
            }
        };
        (description.to_owned(), object(fields, required))
    }

    pub async fn call(self, caller: &Caller, given: Value) -> Result<Value, Problem> {
        self.check_fields(&given)?;
        let (Caller { platform, actor }, arguments) = (caller, request::shaped::<Arguments>(given.clone())?);
        let Arguments { character, case, limit, cursor, r#type: kind, key, idempotency_key, .. } = arguments;
        let (slug, page) = (character.clone().unwrap_or_default(), PageRequest { limit, cursor });
        let inbox = InboxFilter { character, mine: false };
        Ok(match self {
            Self::ListCharacters => json!({ "items": characters(caller) }),
            Self::ListCases => {
                let filter = CaseFilter::from_parameters(|name| Some(given.get(name)?.as_str()?.to_owned()))?;
                json!(Items::<CaseSummary>::from(platform.cases(actor, &filter, &page).await?))
            }
            Self::GetCase => json!(Case::from(platform.case(actor, request::id(&case, "case")?).await?)),
            Self::ListApprovals => {
                json!(Items::<Approval>::from(platform.approvals(actor, &inbox, &page).await?))
            }
            Self::ListTasks => json!(Items::<Task>::from(platform.tasks(actor, &inbox, &page).await?)),
            Self::ListRecords => {
                let filter = crate::records::filter(arguments.field, arguments.equals)?;
                json!(Items::<Record>::from(platform.records(actor, &slug, &kind, &filter, &page).await?))
            }
            Self::GetRecord => json!(Record::from(platform.record(actor, &slug, &kind, &key).await?)),
            Self::OpenCase => {
                let new =
                    NewCase { character: slug, input: arguments.input, files: Vec::new(), idempotency_key };
                json!({ "case": platform.open_case(actor, new).await? })
            }
            Self::ProposeReply => {
                let (id, _) =
                    platform.write_reply(actor, request::id(&case, "case")?, &arguments.text).await?;
                action(caller, id).await?
            }
            Self::ProposeRecordChange => {
                let write = RecordWrite { kind, key, values: Some(arguments.values), version: None };
                match platform.write_record_once(actor, &slug, &write, idempotency_key.as_deref()).await? {
                    Written::Proposed { case } => json!({ "case": case }),
                    Written::Now { version } => json!({ "version": version }),
                }
            }
        })
    }

    /// A misspelt filter must not pass for no filter.
    fn check_fields(self, given: &Value) -> Result<(), Error> {
        let (_, schema) = self.describe();
        let given = given.as_object().ok_or_else(|| Error::invalid("arguments", "must be an object"))?;
        for (name, value) in given {
            match schema.get("properties").and_then(|fields| fields.get(name)?.get("type")) {
                None => {
                    return Err(Error::invalid(&format!("{name:.80}"), "is not an argument of this tool"));
                }
                Some(kind) if kind == "string" && !value.is_string() => {
                    return Err(Error::invalid(name, "must be a string"));
                }
                Some(_) => {}
            }
        }
        let mut required =
            schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        required
            .find(|name| !given.contains_key(*name))
            .map_or(Ok(()), |name| Err(Error::invalid(name, "is required")))
    }
}

fn characters(Caller { platform, actor }: &Caller) -> Vec<Value> {
    let describe = |character: countersign_platform::CharacterView| {
        let place = platform.workplace(actor, &character.slug).ok();
        let kinds = place.iter().flat_map(|place| place.record_kinds());
        let records: Map<_, _> =
            kinds.map(|record| (record.name.to_owned(), record.kind.schema.json().clone())).collect();
        json!({
            "slug": character.slug, "name": character.name, "description": character.description,
            "can_open": character.can_open, "input": character.input.json(), "records": records,
        })
    };
    platform.characters(actor).into_iter().map(describe).collect()
}
