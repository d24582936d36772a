//! Reads and writes a case's rows.

use std::sync::Arc;

use countersign_blocks::FileRef;
use countersign_engine::StepKey;
use countersign_packages::{Package, Step, Workflow};
use countersign_store::{Batch, Cell, Row};
use countersign_types::{Content, ContentError, Contents, Digest, Entropy, Id};
use sea_query::{Expr, ExprTrait, Query, SelectStatement, UnionType};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::CaseState;
use crate::{
    Actor, Error, Platform, Result,
    key::Purpose,
    policy::Authorized,
    tables::{CASES, CONTENTS},
};

/// A case whose seal and digests hold, and that someone was authorized to have.
pub struct Case {
    /// 0 until it is first stored.
    pub version: i64,
    pub state: CaseState,
    pub contents: Contents,
    pub package: Arc<Package>,
}

/// A case that nobody has yet been authorized to have. It shows only what a policy needs.
pub struct Locked(Case);

impl Locked {
    pub fn state(&self) -> &CaseState {
        &self.0.state
    }

    pub fn unlock<P>(self, _proof: &Authorized<P>) -> Case {
        self.0
    }
}

impl Case {
    pub fn lock(self) -> Locked {
        Locked(self)
    }

    pub fn workflow(&self) -> &Workflow {
        workflow_of(&self.package, &self.state)
    }

    pub fn step(&self, key: &StepKey) -> Result<&Step> {
        let aside = Some(Step::aside()).filter(|aside| aside.id == key.as_str());
        countersign_engine::step(self.workflow(), key).or(aside).ok_or(Error::NotFound("step"))
    }

    pub fn read<T: DeserializeOwned>(&self, digest: Digest) -> Result<T> {
        Ok(T::deserialize(&**self.contents.get(digest)?)?)
    }

    pub fn given(&self, step: &StepKey) -> Result<&Arc<Value>> {
        Ok(self.contents.get(*self.state.given.get(step).ok_or(Error::NotFound("step"))?)?)
    }

    pub fn files(&self) -> Result<Vec<FileRef>> {
        self.state.files.map_or(Ok(Vec::new()), |files| self.read(files))
    }
}

impl Platform {
    pub(crate) async fn read_case(&self, actor: &Actor, id: Id) -> Result<Case> {
        let locked = self.load_case(id).await?;
        let proof = self.policy.may_read(actor, locked.state().facts())?;
        Ok(locked.unlock(&proof))
    }

    pub(crate) async fn load_case(&self, id: Id) -> Result<Locked> {
        self.watch(id, self.load_and_check(id).await).await
    }

    pub(super) async fn is_current(&self, Locked(copy): &Locked) -> Result<bool> {
        let mut query = Query::select();
        query.column("version").from(CASES.name).and_where(Expr::col("id").eq(copy.state.id.to_string()));
        let stored = self.store.fetch_optional(&query).await?;
        Ok(stored.map(|row| row.int(0)).transpose()? == Some(copy.version))
    }

    pub(crate) async fn load_and_check(&self, id: Id) -> Result<Locked> {
        // One statement, so that state and content are of one moment.
        let mut contents = select_contents(id, false);
        let mut query = Query::select();
        query.expr(Expr::cust("''")).columns(["seal", "state", "version"]).from(CASES.name);
        query
            .and_where(Expr::col("id").eq(id.to_string()))
            .union(UnionType::All, contents.expr(Expr::cust("0")).take());
        let (mut head, mut contents) = (None, Vec::new());
        for row in self.store.fetch_by_key(&query).await? {
            match row.int(3)? {
                0 => contents.push(restore(&row)?),
                version => head = Some((version, row)),
            }
        }
        let (version, head) = head.ok_or(Error::NotFound("case"))?;
        let state = self.unseal_state(id, version, head.text(2)?, head.bytes(1)?)?;
        contents.extend(state.erased_at.map(|_| super::tombstone::no_input()));
        let package = self.package(state.package).await?;
        Ok(Locked(Case { version, state, contents: Contents::new(contents, Entropy::random()), package }))
    }

    pub(crate) fn unseal_state(&self, id: Id, version: i64, text: &str, seal: &[u8]) -> Result<CaseState> {
        let sealed: [&[u8]; 3] = [&id.to_string().into_bytes(), &version.to_be_bytes(), text.as_bytes()];
        if !self.key.verifies(Purpose::Case, &sealed, seal) {
            return Err(Error::Tampered("the case's state does not match its seal".to_owned()));
        }
        Ok(serde_json::from_str(text)?)
    }

    /// `bulky` content is what only some pages need: the traces.
    pub(crate) async fn load_contents(&self, owner: Id, bulky: bool) -> Result<Contents> {
        self.fetch_contents(owner, &select_contents(owner, bulky)).await
    }

    /// At least the bulky contents that are wanted, and only those if they are few.
    pub(crate) async fn load_some_bulky(
        &self,
        owner: Id,
        wanted: impl Iterator<Item = &Digest>,
    ) -> Result<Contents> {
        let wanted: Vec<_> = wanted.map(Digest::to_string).collect();
        let mut query = select_contents(owner, true);
        query.and_where_option((wanted.len() <= 500).then(|| Expr::col("digest").is_in(wanted)));
        self.fetch_contents(owner, &query).await
    }

    async fn fetch_contents(&self, owner: Id, query: &SelectStatement) -> Result<Contents> {
        let rows = self.store.fetch(query).await?;
        let contents = self.watch(owner, rows.iter().map(restore).collect::<Result<Vec<_>>>()).await?;
        Ok(Contents::new(contents, Entropy::random()))
    }

    /// Writes the next version of the case. The batch fails if someone else wrote that version first.
    pub(super) fn put_case(&self, batch: &mut Batch, case: &mut Case) -> Result<()> {
        case.version += 1;
        let Case { version, state, .. } = &*case;
        let (id, text) = (state.id.to_string(), serde_json::to_string(state)?);
        let seal = self.key.seal(Purpose::Case, &[id.as_bytes(), &version.to_be_bytes(), text.as_bytes()]);
        batch.put(
            &CASES,
            [
                id.into(),
                (*version).into(),
                state.slug.as_str().into(),
                state.status().as_str().into(),
                Cell::text(state.opened_by),
                state.opened_at.micros().into(),
                state.title.map(|title| title.to_string()).unwrap_or_default().into(),
                Cell::text(state.package),
                state.outcome().unwrap_or_default().into(),
                state.due_at.unwrap_or_default().micros().into(),
                state.assignee.map(|person| person.to_string()).unwrap_or_default().into(),
                text.into(),
                seal[..].into(),
            ],
        );
        Ok(())
    }
}

/// The key of tasks, actions and jobs that belong to no step of the workflow.
pub fn aside() -> StepKey {
    Step::aside().into()
}

pub fn workflow_of<'p>(package: &'p Package, state: &CaseState) -> &'p Workflow {
    package.record_change.as_ref().filter(|_| state.changes_record).unwrap_or(&package.workflow)
}

pub fn put_content(batch: &mut Batch, owner: Id, content: &Content, bulky: bool) {
    let (digest, bulky) = (Cell::text(content.digest()), i64::from(bulky).into());
    batch.put(&CONTENTS, [Cell::text(owner), digest, bulky, content.salt().into(), content.text().into()]);
}

fn select_contents(owner: Id, bulky: bool) -> SelectStatement {
    let mut query = Query::select();
    query
        .columns(["digest", "salt", "body"])
        .from(CONTENTS.name)
        .and_where(Expr::col("owner").eq(owner.to_string()));
    query.and_where(Expr::col("bulky").eq(i64::from(bulky))).take()
}

pub(super) fn restore(row: &Row) -> Result<Content> {
    let digest = row.text(0)?.parse().map_err(|_| ContentError::Altered(Digest([0; 32])))?;
    Ok(Content::restore(digest, row.bytes(1)?, row.text(2)?)?)
}
