//! The one writer of a process. Batches that arrive during a commit share the next one.

use std::time::Duration;

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use crate::{
    Batch, StoreError,
    connect::{Connection, PATIENCE, Target},
    statement::Statements,
};

const GROUP_BATCHES: usize = 256;
const GROUP_BYTES: usize = 4 << 20;
const COMMIT_LIMIT: Duration = Duration::from_secs(60);

type Answer = Result<(), StoreError>;

#[derive(Clone)]
pub(crate) struct Writer(mpsc::UnboundedSender<(Batch, oneshot::Sender<Answer>)>);

struct Link {
    target: Target,
    connection: Option<Connection>,
    statements: Statements,
}

impl Writer {
    pub fn start(target: Target) -> Self {
        let (sender, mut waiting) = mpsc::unbounded_channel::<(Batch, oneshot::Sender<Answer>)>();
        let mut link = Link { target, connection: None, statements: Statements::default() };
        tokio::spawn(async move {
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
        });
        Self(sender)
    }

    pub async fn commit(&self, batch: Batch) -> Answer {
        if batch.is_empty() {
            return Ok(());
        }
        let stopped = || StoreError::Unreachable("the program is stopping".to_owned());
        let (caller, answer) = oneshot::channel();
        self.0.send((batch, caller)).map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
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
        let silent = |_| StoreError::silent();
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => timeout(PATIENCE, self.target.writer()).await.map_err(silent)??,
        };
        let answer = timeout(COMMIT_LIMIT, async {
            match &mut connection {
                Connection::Sqlite(connection) => self.statements.run_sqlite(connection, batches).await,
                Connection::Postgres(connection) => self.statements.run_postgres(connection, batches).await,
            }
        });
        let answer = answer.await.map_err(silent)?;
        if matches!(answer, Ok(()) | Err(StoreError::Conflict)) {
            self.connection = Some(connection);
        }
        answer
    }
}
