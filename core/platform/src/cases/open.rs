use countersign_engine::{Event, Run};
use countersign_packages::{Character, Scope};
use countersign_store::{Cell, StoreError};
use countersign_types::{Contents, Digest, Entropy, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde_json::{Value, json};

use super::{Case, CaseState, Draft, Upload, files};
use crate::{
    Actor, Error, Platform, RecordWrite, Result,
    key::Purpose,
    policy::{Authorized, WriteRecords},
    tables::REQUEST_KEYS,
};

pub const MOST_INPUT_BYTES: usize = 1 << 20;
const MOST_TITLE_CHARACTERS: usize = 120;

#[derive(Debug, Clone, Default)]
pub struct NewCase {
    pub character: String,
    pub input: Value,
    pub files: Vec<Upload>,
    /// A repeat of a request under the same key, by the same person, opens no second case.
    pub idempotency_key: Option<String>,
}

struct Beginning {
    title: Option<String>,
    deadline: Option<std::time::Duration>,
    changes_record: bool,
}

/// A row of `request_keys`. It is keyed with the instance key, so it gives nothing of the request away.
struct RequestKey {
    key: String,
    fingerprint: [u8; 32],
}

impl Platform {
    /// Returns once the case is durable.
    pub async fn open_case(&self, actor: &Actor, new: NewCase) -> Result<Id> {
        self.open_labelled_case(actor, new, None).await
    }

    /// `label` leads the title, to tell apart cases with the same input.
    pub(super) async fn open_labelled_case(
        &self,
        actor: &Actor,
        new: NewCase,
        label: Option<&str>,
    ) -> Result<Id> {
        let actor = self.recheck(actor).await?;
        let directory = actor.directory();
        let unknown = |why| Error::invalid("character", format!("{:.64?} {why}", new.character));
        let installed =
            directory.characters.get(&new.character).ok_or_else(|| unknown("is not installed here"))?;
        let proof = self.policy.may_open(&actor, &new.character)?;
        if !installed.on {
            return Err(unknown("is switched off"));
        }
        let character = &installed.package.character;
        character.input.check(&new.input).map_err(|errors| Error::Invalid(errors.under("input")))?;
        let deadline = character.deadline_for(&new.input, &installed.settings).transpose();
        let deadline = deadline
            .map_err(|error| Error::invalid("input", format!("gives the case no deadline: {error}")))?;
        let title = match (label, title(character, &new.input)) {
            (Some(label), Some(title)) => Some(format!("{label} · {title}")),
            (label, title) => title.or(label.map(str::to_owned)),
        };
        let beginning = Beginning { title, deadline, changes_record: false };
        self.begin_case(&actor, &proof, new, beginning).await
    }

    /// Opens a case whose one action is this write, with the writer as its maker.
    pub(crate) async fn open_record_change(
        &self,
        actor: &Actor,
        slug: &str,
        proof: &Authorized<WriteRecords>,
        write: &RecordWrite,
        idempotency_key: Option<String>,
    ) -> Result<Id> {
        let verb = if write.values.is_some() { "Change" } else { "Delete" };
        let beginning = Beginning {
            title: Some(format!("{verb} {} {}", write.kind, write.key)),
            deadline: None,
            changes_record: true,
        };
        let new = NewCase {
            character: slug.to_owned(),
            input: serde_json::to_value(write)?,
            idempotency_key,
            ..NewCase::default()
        };
        self.begin_case(actor, proof, new, beginning).await
    }

    async fn begin_case<P>(
        &self,
        actor: &Actor,
        proof: &Authorized<P>,
        new: NewCase,
        beginning: Beginning,
    ) -> Result<Id> {
        let directory = actor.directory();
        let package = &directory.require_character(&new.character)?.package;
        let (now, mut entropy) = (self.now(), Entropy::random());
        let id = entropy.id(now);
        let file_refs = files::describe(&new.files, now, &mut entropy)?;
        let request_key = self.request_key(actor, &new, file_refs.iter().map(|file| file.sha256))?;
        let mut contents = Contents::new([], entropy);
        let title = beginning.title.map(|title| contents.put(title.into()));
        let files = (!file_refs.is_empty()).then(|| contents.put(json!(file_refs)));
        let input = contents.put(new.input);
        let (due_at, changes_record) = (beginning.deadline.map(|span| now + span), beginning.changes_record);
        let state = CaseState {
            title,
            files,
            due_at,
            changes_record,
            ..first_state(id, package, actor.id(), now, input)
        };

        let case = Case { version: 0, state, contents, package: package.clone() };
        let mut draft = Draft::new(self, directory, case, proof);
        files::put(&mut draft.batch, id, file_refs.iter().zip(&new.files));
        if let Some(RequestKey { key, fingerprint }) = &request_key {
            draft.batch.put(&REQUEST_KEYS, [key.as_str().into(), Cell::text(id), fingerprint[..].into()]);
        }
        let facts = json!({ "character": new.character, "package": package.digest });
        draft.log_act("case.opened", facts, [Some(input), title, files].into_iter().flatten());
        draft.advance(Event::Opened)?;

        let (change, desk) = (draft.finish()?, self.desks.of(id));
        match (self.commit_change(&desk, desk.turn().await, change).await, request_key) {
            (Err(Error::Store(StoreError::Conflict)), Some(request_key)) => {
                self.earlier_case(request_key).await
            }
            (done, _) => done.map(|()| id),
        }
    }

    fn request_key(
        &self,
        actor: &Actor,
        new: &NewCase,
        files: impl Iterator<Item = Digest>,
    ) -> Result<Option<RequestKey>> {
        let Some(key) = &new.idempotency_key else { return Ok(None) };
        if !(1..=255).contains(&key.len()) {
            return Err(Error::invalid("Idempotency-Key", "must be 1 to 255 characters"));
        }
        let mut request = json!([new.character, new.input, files.collect::<Vec<_>>()]);
        request.sort_all_objects();
        Ok(Some(RequestKey {
            key: self.stored_key(actor, key),
            fingerprint: self.key.seal(Purpose::RequestKey, &[request.to_string().as_bytes()]),
        }))
    }

    pub(crate) fn stored_key(&self, actor: &Actor, key: &str) -> String {
        hex::encode(self.key.seal(Purpose::RequestKey, &[actor.label().as_bytes(), key.as_bytes()]))
    }

    async fn earlier_case(&self, RequestKey { key, fingerprint }: RequestKey) -> Result<Id> {
        let mut query = Query::select();
        query.columns(["case_id", "fingerprint"]).from(REQUEST_KEYS.name).and_where(Expr::col("key").eq(key));
        let earlier = self.store.fetch_optional(&query).await?.ok_or(StoreError::Conflict)?;
        if earlier.bytes(1)? != fingerprint {
            return Err(Error::invalid("Idempotency-Key", "was already used for a different request"));
        }
        Ok(earlier.parse(0)?)
    }
}

fn first_state(
    id: Id,
    package: &countersign_packages::Package,
    opened_by: Id,
    now: Timestamp,
    input: Digest,
) -> CaseState {
    CaseState {
        id,
        slug: package.character.slug.clone(),
        package: package.digest,
        opened_by,
        opened_at: now,
        updated_at: now,
        input,
        title: None,
        changes_record: false,
        due_at: None,
        overdue: false,
        feedback: Default::default(),
        messages: Vec::new(),
        assignee: None,
        comments: Vec::new(),
        files: None,
        makers: [opened_by].into(),
        run: Run::default(),
        given: Default::default(),
        traces: Vec::new(),
        jobs: Default::default(),
        actions: Default::default(),
        tasks: Default::default(),
        last_serial: 0,
    }
}

/// A title only labels a case, so one that cannot be made gives way to the case's number.
fn title(character: &Character, input: &Value) -> Option<String> {
    let line = character.title.as_ref()?.evaluate_line(&Scope::default().with("input", input)).ok()?;
    let mut title: String = line.chars().take(MOST_TITLE_CHARACTERS).collect();
    if title.len() < line.len() {
        title.push('…');
    }
    Some(title).filter(|title| !title.trim().is_empty())
}
