//! Asks Nominatim as its usage policy says: one request at a time, with pauses, and never twice.

use std::time::Duration;

use countersign_http::{Answer, Failure, Json, Service, parse_url, typed};
use hashlink::LruCache;
use parking_lot::Mutex;
use reqwest::{
    RequestBuilder,
    header::{HeaderValue, USER_AGENT},
};
use serde_json::{Map, Value, json};
use tokio::{
    sync::MutexGuard,
    time::{Instant, sleep_until, timeout},
};

use crate::Config;

const PUBLIC_HOST: &str = "nominatim.openstreetmap.org";
const ATTRIBUTION: &str =
    "Data © OpenStreetMap contributors, ODbL 1.0. https://www.openstreetmap.org/copyright";
const CACHED_ANSWERS: usize = 2000;
const CACHED_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_ANSWER: usize = 256 * 1024;
/// A longer wait is the gateway's to schedule.
const LONGEST_WAIT: Duration = Duration::from_secs(15);

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Question {
    pub path: &'static str,
    pub query: [(&'static str, String); 2],
}

pub(crate) struct Nominatim {
    service: Service,
    user_agent: HeaderValue,
    preferences: [(&'static str, Option<String>); 2],
    pause: Duration,
    /// When the next request may go. It is held for as long as a request lasts.
    turn: tokio::sync::Mutex<Instant>,
    /// As JSON text, which is a fraction of a tree's size.
    cache: Mutex<LruCache<Question, (Instant, String)>>,
}

impl Nominatim {
    pub fn new(config: Config, http: reqwest::Client) -> Result<Self, String> {
        let url = parse_url("url", &config.url.unwrap_or_else(|| format!("https://{PUBLIC_HOST}")))?;
        let pause_ms = config.pause_ms.unwrap_or(1000);
        if pause_ms < 1000 && url.host_str() == Some(PUBLIC_HOST) {
            return Err("`pause_ms` must be at least 1000 for the public server".into());
        }
        let contact = typed(&config.contact);
        let user_agent =
            HeaderValue::try_from(format!("countersign/{} ({contact})", env!("CARGO_PKG_VERSION")))
                .ok()
                .filter(|_| contact.contains('.'))
                .ok_or("`contact` must be an e-mail address or a web site")?;
        let list = |setting: Option<String>| {
            setting.map(|text| typed(&text).replace(' ', "")).filter(|text| !text.is_empty())
        };
        Ok(Self {
            service: Service::new("The geocoder", url, http).timeout(Duration::from_secs(10)),
            user_agent,
            preferences: [
                ("countrycodes", list(config.countries)),
                ("accept-language", list(config.language)),
            ],
            pause: Duration::from_millis(pause_ms.into()),
            turn: Instant::now().into(),
            cache: LruCache::new(CACHED_ANSWERS).into(),
        })
    }

    pub fn origin(&self) -> String {
        self.service.origin()
    }

    pub async fn places(&self, question: Question) -> Result<Value, Failure> {
        if let Some(known) = self.cached(&question) {
            return Ok(known);
        }
        let mut turn = self.turn().await?;
        // Whoever went before may have asked the same.
        if let Some(known) = self.cached(&question) {
            return Ok(known);
        }
        let request = self.service.get(&[question.path]).query(&question.query).query(&self.preferences);
        let found: Value = self
            .ask(&mut turn, request.query(&[("format", "jsonv2"), ("addressdetails", "1")]))
            .await?
            .json()
            .map_err(Failure::of_read)?;
        // A point with no address is answered with an `error` object, which is no place.
        let found = found.as_array().map_or(std::slice::from_ref(&found), Vec::as_slice);
        let attribution = found.iter().find_map(|place| place.text("/licence")).unwrap_or(ATTRIBUTION);
        let output =
            json!({"places": found.iter().filter_map(place).collect::<Value>(), "attribution": attribution});
        self.cache.lock().insert(question, (Instant::now(), output.to_string()));
        Ok(output)
    }

    pub async fn health(&self) -> Result<String, Failure> {
        self.ask(&mut *self.turn().await?, self.service.get(&["status"])).await?;
        Ok(format!("{} is ready.", self.origin()))
    }

    pub fn forget(&self) {
        self.cache.lock().clear();
    }

    fn cached(&self, question: &Question) -> Option<Value> {
        let mut cache = self.cache.lock();
        serde_json::from_str(&cache.get(question).filter(|(at, _)| at.elapsed() < CACHED_FOR)?.1).ok()
    }

    async fn turn(&self) -> Result<MutexGuard<'_, Instant>, Failure> {
        timeout(LONGEST_WAIT, self.turn.lock()).await.map_err(|_| busy(LONGEST_WAIT))
    }

    async fn ask(&self, next: &mut Instant, request: RequestBuilder) -> Result<Answer, Failure> {
        let wait = next.duration_since(Instant::now());
        if wait > LONGEST_WAIT {
            return Err(busy(wait));
        }
        sleep_until(*next).await;
        // Set beforehand too, in case this call is cancelled.
        *next = Instant::now() + self.pause;
        let answer = self
            .service
            .send_within(request.header(USER_AGENT, self.user_agent.clone()), LONGEST_ANSWER)
            .await;
        let asked_for = answer.as_ref().map_or(Duration::ZERO, |answer| match answer.status.as_u16() {
            429 => answer.retry_after().unwrap_or(Duration::from_secs(60)),
            // We are blocked, and asking on would prolong it.
            403 => Duration::from_secs(60 * 60),
            _ => Duration::ZERO,
        });
        *next = Instant::now() + self.pause.max(asked_for);
        answer.and_then(Answer::success).map_err(Failure::of_read)
    }
}

fn busy(wait: Duration) -> Failure {
    Failure { retry_after: Some(wait), ..Failure::not_now("The geocoder takes no more requests for now.") }
}

fn place(found: &Value) -> Option<Value> {
    let degrees = |pointer| found.text(pointer)?.parse::<f64>().ok().filter(|degrees| degrees.is_finite());
    let parts = found.at("/address").as_object().into_iter().flatten().filter(|(_, part)| part.is_string());
    let address: Map<_, _> = parts.map(|(name, part)| (name.clone(), part.clone())).collect();
    Some(
        json!({"name": found.text("/display_name")?, "latitude": degrees("/lat")?, "longitude": degrees("/lon")?, "address": address}),
    )
}
