use countersign_engine::{Event, Run};
use countersign_packages::{Character, Scope};
use countersign_store::{Cell, StoreError};
use countersign_types::{Contents, Digest, Entropy, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};
use serde_json::{Value, json};

use super::{Case, CaseState, Draft, Upload};
use crate::{
    Actor, Error, Platform, RecordWrite, Result,
    authority::Directory,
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

#[derive(Default)]
pub struct Beginning<'a> {
    pub slug: &'a str,
    pub opened_by: Id,
    pub input: Value,
    pub files: &'a [Upload],
    /// Leads the title.
    pub label: Option<&'a str>,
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
        if let Some(Err(error)) = character.deadline_for(&new.input, &installed.settings) {
            return Err(Error::invalid("input", format!("gives the case no deadline: {error}")));
        }

        self.begin_once(&actor, &proof, new, label, |draft| draft.advance(Event::Opened)).await
    }

    /// A repeat under the same key gives the case that the first request opened.
    async fn begin_once<P>(
        &self,
        actor: &Actor,
        proof: &Authorized<P>,
        new: NewCase,
        label: Option<&str>,
        start: impl FnOnce(&mut Draft<'_>) -> Result<()>,
    ) -> Result<Id> {
        let request_key = self.request_key(actor, &new)?;
        let NewCase { character, input, files, .. } = new;
        let beginning = Beginning { slug: &character, opened_by: actor.id(), input, files: &files, label };
        let opened = self.begin_case(actor.directory(), proof, beginning, |draft| {
            if let Some(RequestKey { key, fingerprint }) = &request_key {
                let row = [key.as_str().into(), Cell::text(draft.state.id), fingerprint[..].into()];
                draft.batch.put(&REQUEST_KEYS, row);
            }
            draft.note_client(actor);
            start(draft)
        });
        match (opened.await, request_key) {
            (Err(Error::Store(StoreError::Conflict)), Some(request_key)) => {
                self.earlier_case(request_key).await
            }
            (opened, _) => opened,
        }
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
        let input = serde_json::to_value(write)?;
        let new = NewCase { character: slug.to_owned(), input, idempotency_key, ..NewCase::default() };
        self.begin_once(actor, proof, new, None, |draft| {
            let title = Some(draft.put_text(format!("{verb} {} {}", write.kind, write.key)));
            (draft.state.title, draft.state.due_at, draft.state.changes_record) = (title, None, true);
            draft.note_copy_of_record(&write.kind, &write.key);
            draft.advance(Event::Opened)
        })
        .await
    }

    /// `start` adds what commits with the new case, and begins its workflow if that is not to wait.
    pub(crate) async fn begin_case<P>(
        &self,
        directory: &Directory,
        proof: &Authorized<P>,
        Beginning { slug, opened_by, input, files, label }: Beginning<'_>,
        start: impl FnOnce(&mut Draft<'_>) -> Result<()>,
    ) -> Result<Id> {
        let package = &directory.require_character(slug)?.package;
        let (now, mut entropy) = (self.now(), Entropy::random());
        let id = entropy.id(now);
        let state = first_state(id, package, opened_by, now);
        let case = Case { version: 0, state, contents: Contents::new([], entropy), package: package.clone() };
        let mut draft = Draft::new(self, directory, case, proof);
        draft.add_files(files)?;
        draft.set_labelled_input(input, label);
        let content = [Some(draft.state.input), draft.state.title, draft.state.files];
        draft.log_act(
            "case.opened",
            json!({ "character": slug, "package": package.digest }),
            content.into_iter().flatten(),
        );
        start(&mut draft)?;

        let (change, desk) = (draft.finish()?, self.desks.of(id));
        self.commit_change(&desk, desk.turn().await, change).await.map(|()| id)
    }

    fn request_key(&self, actor: &Actor, new: &NewCase) -> Result<Option<RequestKey>> {
        let Some(key) = &new.idempotency_key else { return Ok(None) };
        if !(1..=255).contains(&key.len()) {
            return Err(Error::invalid("Idempotency-Key", "must be 1 to 255 characters"));
        }
        let files: Vec<_> = new.files.iter().map(|file| Digest::of(&[&file.bytes])).collect();
        let mut request = json!([new.character, new.input, files]);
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
        // An erased case has no fingerprint left to compare.
        if ![&fingerprint[..], &[]].contains(&earlier.bytes(1)?) {
            return Err(Error::invalid("Idempotency-Key", "was already used for a different request"));
        }
        Ok(earlier.parse(0)?)
    }
}

impl Draft<'_> {
    /// Also sets what follows from the input: the title and the deadline.
    pub fn set_input(&mut self, input: Value) {
        self.set_labelled_input(input, None);
    }

    fn set_labelled_input(&mut self, input: Value, label: Option<&str>) {
        let deadline = self.package.character.deadline_for(&input, &self.settings().0).and_then(Result::ok);
        self.state.due_at = deadline.map(|span| self.state.opened_at + span);
        let files = self.files().unwrap_or_default();
        let title = match (label, title(&self.package.character, &input, &files)) {
            (Some(label), Some(title)) if !title.contains(label) => Some(format!("{label} · {title}")),
            (label, title) => title.or(label.map(str::to_owned)),
        };
        self.state.title = title.map(|title| self.put_text(title));
        self.state.input = self.contents.put(input);
    }
}

pub(super) fn first_state(
    id: Id,
    package: &countersign_packages::Package,
    opened_by: Id,
    now: Timestamp,
) -> CaseState {
    CaseState {
        id,
        slug: package.character.slug.clone(),
        package: package.digest,
        opened_by,
        opened_at: now,
        updated_at: now,
        input: Digest([0; 32]),
        conversation: None,
        parent: None,
        title: None,
        changes_record: false,
        due_at: None,
        overdue: false,
        feedback: Default::default(),
        messages: Vec::new(),
        assignee: None,
        comments: Vec::new(),
        files: None,
        made_files: None,
        restrictions: Vec::new(),
        makers: [opened_by].into_iter().filter(|&person| person != Id::NOBODY).collect(),
        run: Run::default(),
        given: Default::default(),
        learning: Default::default(),
        hold: None,
        erased_at: None,
        after_restore: None,
        translations: Vec::new(),
        turns: Default::default(),
        traces: Vec::new(),
        jobs: Default::default(),
        actions: Default::default(),
        tasks: Default::default(),
        last_serial: 0,
    }
}

/// A title only labels a case, so one that cannot be made gives way to the case's number.
fn title(character: &Character, input: &Value, files: &[countersign_blocks::FileRef]) -> Option<String> {
    let (title, case) = (character.title.as_ref()?, json!({ "files": files }));
    let line = title.evaluate_line(&Scope::default().with("input", input).with("case", &case)).ok()?;
    let mut title: String = line.chars().take(MOST_TITLE_CHARACTERS).collect();
    if title.len() < line.len() {
        title.push('…');
    }
    Some(title).filter(|title| !title.trim().is_empty())
}
