//! Limits on guessing. An attempt is stored before it is checked, so the limits hold across nodes,
//! restarts and attempts that arrive together.

use std::{
    net::{IpAddr, Ipv6Addr},
    time::Duration,
};

use countersign_store::{
    Batch,
    Column::{Int, Text},
    OnConflict, StoreError, Table,
};
use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Query};

use crate::{Error, Platform, Result, key::Purpose};

pub(super) static GUESSES: Table = Table {
    name: "guesses",
    columns: &[Text("id"), Text("subject"), Int("number"), Int("expires_at")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

const QUARTER_HOUR: Duration = Duration::from_secs(15 * 60);
const DAY: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Limit {
    on: String,
    most: usize,
    within: Duration,
    /// Whether a right answer wipes out the earlier wrong ones. Not where they may be someone else's.
    forgives: bool,
    refusal: &'static str,
}

/// The rows to delete if the answer proves right.
pub(super) struct Guess(Vec<String>);

impl Limit {
    /// The tightest is for one account from one place, so a stranger cannot easily lock its owner out.
    pub fn on_passwords(email: &str, from: Option<IpAddr>) -> Vec<Self> {
        let (account, network) = (email.trim().to_lowercase(), from.map(network));
        let refusal = "Too many wrong passwords. Try again in 15 minutes.";
        let limit = |on, most, forgives| Self { on, most, within: QUARTER_HOUR, forgives, refusal };
        let mut limits = vec![
            limit(format!("both {network:?} {account}"), 10, true),
            limit(format!("account {account}"), 50, false),
        ];
        limits.extend(network.map(|network| limit(format!("network {network}"), 100, false)));
        limits
    }

    pub fn on_codes(person: Id) -> Vec<Self> {
        let limit = |most, within, forgives, refusal| Self {
            on: format!("codes {most} {person}"),
            most,
            within,
            forgives,
            refusal,
        };
        vec![
            limit(20, DAY, false, "Too many wrong codes. Try again tomorrow, or ask an admin for a reset."),
            limit(5, QUARTER_HOUR, true, "Too many wrong codes. Try again in 15 minutes."),
        ]
    }
}

/// One IPv6 subscriber has a whole /64 to choose from.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl Guess {
    pub fn was_right(&self, batch: &mut Batch) {
        self.0.iter().for_each(|id| batch.delete(&GUESSES, id.as_str()));
    }
}

impl Platform {
    pub(super) async fn count_guess(&self, limits: &[Limit]) -> Result<Guess> {
        loop {
            let (mut batch, mut forgivable, now) = (Batch::default(), Vec::new(), self.now());
            for limit in limits {
                let subject = hex::encode(self.key.seal(Purpose::SignIn, &[b"guess", limit.on.as_bytes()]));
                let mut query = Query::select();
                query
                    .columns(["id", "number", "expires_at"])
                    .from(GUESSES.name)
                    .and_where(Expr::col("subject").eq(&subject));
                let (mut recent, mut number) = (0, 0);
                for row in self.store.fetch(&query).await? {
                    recent += usize::from(row.int(2)? > now.micros());
                    number = Ord::max(number, row.int(1)?.saturating_add(1));
                    forgivable.extend(limit.forgives.then_some(row.text(0)?.to_owned()));
                }
                if recent >= limit.most {
                    return Err(Error::TooOften(limit.refusal.to_owned()));
                }
                // Two attempts that read the same rows choose the same id, and one of them counts again.
                let (id, expires_at) = (format!("{subject}/{number}"), (now + limit.within).micros());
                batch.put(&GUESSES, [id.as_str().into(), subject.into(), number.into(), expires_at.into()]);
                forgivable.push(id);
            }
            match self.store.commit(batch).await {
                Err(StoreError::Conflict) => {}
                done => return Ok(done.map(|()| Guess(forgivable))?),
            }
        }
    }
}
