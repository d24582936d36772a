//! The one writer of a process. Batches that arrive during a commit share the next one.

use std::time::Duration;

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use crate::{
    Batch, StoreError,
    connect::{Target, connect_postgres},
    sqlite,
    statement::Statements,
};

const GROUP_BATCHES: usize = 256;
const GROUP_BYTES: usize = 4 << 20;
const COMMIT_LIMIT: Duration = Duration::from_secs(60);

type Answer = Result<(), StoreError>;

#[derive(Clone)]
pub(crate) struct Writer(mpsc::UnboundedSender<(Batch, oneshot::Sender<Answer>)>);

enum Connection {
    Sqlite(rusqlite::Connection),
    Postgres(sqlx::PgConnection),
}

struct Link {
    target: Target,
    connection: Option<Connection>,
    statements: Statements,
}

impl Writer {
    /// On a thread of its own, since every change waits for it.
    pub fn start(target: Target) -> Result<Self, StoreError> {
        let (sender, mut waiting) = mpsc::unbounded_channel::<(Batch, oneshot::Sender<Answer>)>();
        let mut link = Link { target, connection: None, statements: Statements::default() };
        let work = async move {
            while let Some((batch, caller)) = waiting.recv().await {
                let mut bytes = batch.bytes();
                let (mut batches, mut callers) = (vec![batch], vec![caller]);
                while batches.len() < GROUP_BATCHES
                    && bytes < GROUP_BYTES
                    && let Ok((batch, caller)) = waiting.try_recv()
                {
                    bytes += batch.bytes();
                    batches.push(batch);
                    callers.push(caller);
                }
                for (caller, answer) in callers.into_iter().zip(link.commit_group(&batches).await) {
                    // A caller that has gone no longer needs its answer.
                    caller.send(answer).ok();
                }
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let thread = std::thread::Builder::new().name("writer".to_owned());
        runtime
            .and_then(|runtime| thread.spawn(move || runtime.block_on(work)))
            .map_err(|error| StoreError::Unreachable(error.to_string()))?;
        Ok(Self(sender))
    }

    pub async fn commit(&self, batch: Batch) -> Answer {
        if batch.is_empty() {
            return Ok(());
        }
        let (caller, answer) = oneshot::channel();
        self.0.send((batch, caller)).map_err(|_| StoreError::stopping())?;
        answer.await.map_err(|_| StoreError::stopping())?
    }
}

impl Link {
    async fn commit_group(&mut self, batches: &[Batch]) -> Vec<Answer> {
        match self.commit(batches).await {
            // One bad batch must not fail the others.
            Err(StoreError::Conflict | StoreError::Refused(_)) if batches.len() > 1 => {
                let mut answers = Vec::with_capacity(batches.len());
                for alone in batches.chunks(1) {
                    answers.push(self.commit(alone).await);
                }
                answers
            }
            answer => vec![answer; batches.len()],
        }
    }

    async fn commit(&mut self, batches: &[Batch]) -> Answer {
        let was_connected = self.connection.is_some();
        match self.attempt(batches).await {
            // The connection may have died while it was idle. If the first attempt did commit, the
            // second conflicts with it, and must not report that nothing was written.
            Err(lost @ StoreError::Unreachable(_)) if was_connected => {
                self.attempt(batches).await.map_err(|_| lost)
            }
            answer => answer,
        }
    }

    async fn attempt(&mut self, batches: &[Batch]) -> Answer {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::to(&self.target).await?,
        };
        let answer = match &mut connection {
            Connection::Sqlite(connection) => self.statements.run_sqlite(connection, batches),
            Connection::Postgres(connection) => {
                timeout(COMMIT_LIMIT, self.statements.run_postgres(connection, batches))
                    .await
                    .map_err(|_| StoreError::silent())?
            }
        };
        if matches!(answer, Ok(()) | Err(StoreError::Conflict)) {
            self.connection = Some(connection);
        }
        answer
    }
}

impl Connection {
    async fn to(target: &Target) -> Result<Self, StoreError> {
        Ok(match target {
            Target::Sqlite(options) => {
                Self::Sqlite(sqlite::connect(options.get_filename(), &[("cache_size", "-4000")])?)
            }
            Target::Postgres(options) => {
                let mut connection = connect_postgres(options).await?;
                sqlx::raw_sql("SET plan_cache_mode = force_generic_plan").execute(&mut connection).await?;
                Self::Postgres(connection)
            }
        })
    }
}
