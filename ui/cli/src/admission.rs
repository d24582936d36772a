//! Bounds what callers can make one node do and hold. Each route has its own limit on size besides.

use std::{
    cell::{Cell, RefCell},
    net::IpAddr,
    num::{NonZeroU16, NonZeroU32},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use actix_web::{
    Error, HttpMessage,
    body::MessageBody,
    dev::{Payload, ServiceRequest, ServiceResponse},
    error::PayloadError,
    http::StatusCode,
    middleware::Next,
    web::{Bytes, Data},
};
use countersign_api::Problem;
use countersign_platform::MOST_UPLOAD_BYTES;
use countersign_web::Site;
use futures_util::{StreamExt, stream};
use governor::{DefaultKeyedRateLimiter, Quota};
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Not counted, so that ordinary requests are served while uploads have taken all the room.
const SMALL_BODY_BYTES: usize = 64 << 10;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const FORGET_EVERY: Duration = Duration::from_secs(10);

/// `[requests]` in the configuration.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// From one address.
    per_second: NonZeroU32,
    /// The bodies of all requests that are being read or worked on.
    bodies_mib: NonZeroU16,
}

pub struct Admission {
    limits: Limits,
    rates: DefaultKeyedRateLimiter<IpAddr>,
    /// A permit for each byte.
    room: Arc<Semaphore>,
}

/// One request's part of the room, until it is answered.
struct Share {
    room: Arc<Semaphore>,
    received: Cell<usize>,
    taken: RefCell<Option<OwnedSemaphorePermit>>,
    refusal: Cell<Option<Problem>>,
}

impl Default for Limits {
    fn default() -> Self {
        const { Self { per_second: NonZeroU32::new(20_000).unwrap(), bodies_mib: NonZeroU16::new(512).unwrap() } }
    }
}

impl Admission {
    pub fn new(limits: Limits) -> anyhow::Result<Self> {
        let bytes = usize::from(limits.bodies_mib.get()) << 20;
        anyhow::ensure!(
            bytes >= MOST_UPLOAD_BYTES,
            "`requests.bodies_mib` must be at least {}, the size of the largest upload",
            MOST_UPLOAD_BYTES >> 20
        );
        let rates = DefaultKeyedRateLimiter::keyed(Quota::per_second(limits.per_second));
        Ok(Self { limits, rates, room: Arc::new(Semaphore::new(bytes)) })
    }

    pub async fn keep_forgetting_addresses(self: Arc<Self>) {
        loop {
            tokio::time::sleep(FORGET_EVERY).await;
            self.rates.retain_recent();
        }
    }
}

pub async fn admit(
    mut request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    let admission = request.app_data::<Arc<Admission>>().cloned();
    let Some(admission) = admission.filter(|_| request.path() != "/healthz") else {
        return next.call(request).await;
    };
    let address = request.app_data::<Data<Site>>().and_then(|site| site.client_address(request.request()));
    if address.is_some_and(|address| admission.rates.check_key(&address).is_err()) {
        let limit = format!("One address may send {} requests a second.", admission.limits.per_second);
        return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, limit).into());
    }
    let body = request.take_payload();
    if matches!(body, Payload::None) {
        return next.call(request).await;
    }
    let share = Rc::new(Share {
        room: Arc::clone(&admission.room),
        received: Cell::new(0),
        taken: RefCell::new(None),
        refusal: Cell::new(None),
    });
    let metered = stream::unfold((body, Rc::clone(&share)), async |(mut body, share)| {
        Some((share.next_chunk(&mut body).await?, (body, share)))
    });
    request.set_payload(Payload::Stream { payload: Box::pin(metered.fuse()) });
    let response = next.call(request).await;
    // The route could only say that the body was unreadable.
    share.refusal.take().map_or(response, |refusal| Err(refusal.into()))
}

impl Share {
    async fn next_chunk(&self, body: &mut Payload) -> Option<Result<Bytes, PayloadError>> {
        let (status, why) = match tokio::time::timeout(LONGEST_SILENCE, body.next()).await {
            Ok(Some(Ok(chunk))) if !self.make_room(chunk.len()) => {
                (StatusCode::TOO_MANY_REQUESTS, "The server is receiving too many large requests at once.")
            }
            Ok(chunk) => return chunk,
            Err(_) => (StatusCode::REQUEST_TIMEOUT, "The rest of the body did not arrive."),
        };
        self.refusal.set(Some(Problem::new(status, format!("{why} Nothing was stored. Send it again."))));
        Some(Err(PayloadError::Incomplete(None)))
    }

    fn make_room(&self, bytes: usize) -> bool {
        // No route keeps more than the largest upload, though a page reads on so that it can answer.
        let counted = |bytes: usize| bytes.saturating_sub(SMALL_BODY_BYTES).min(MOST_UPLOAD_BYTES);
        let before = self.received.replace(self.received.get().saturating_add(bytes));
        let needed = counted(self.received.get()) - counted(before);
        if needed == 0 {
            return true;
        }
        let mut taken = self.taken.borrow_mut();
        *taken = Arc::clone(&self.room).try_acquire_many_owned(needed as u32).ok().map(|mut more| {
            taken.take().into_iter().for_each(|earlier| more.merge(earlier));
            more
        });
        taken.is_some()
    }
}
