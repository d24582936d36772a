use countersign_http::{Failure, Signed};
use countersign_office::Meeting;
use countersign_types::{Digest, Timestamp};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

pub struct Calendar {
    pub api: Signed,
    pub id: String,
}

impl Calendar {
    pub async fn book(&self, meeting: &Meeting<'_>, key: &str) -> Result<String, Failure> {
        let (id, time) = (event_id(key), |time: Timestamp| json!({"dateTime": time.utc().to_rfc3339()}));
        let event = json!({
            "id": id,
            "summary": meeting.title,
            // Google reads this as HTML.
            "description": meeting.description.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            "location": meeting.location.unwrap_or_default(),
            "start": time(meeting.starts_at),
            "end": time(meeting.ends_at),
            "attendees": Value::from_iter(meeting.attendees.iter().map(|to| json!({"email": to.to_string()}))),
        });
        let request = self.events(Method::POST, &[]).query(&[("sendUpdates", "all")]).json(&event);
        let answer = self.api.send(request).await?;
        // A conflict is our own earlier attempt.
        if answer.status == 409 { Ok(id) } else { self.api.success(answer).map(|_| id) }
    }

    pub async fn find(&self, key: &str) -> Result<Option<String>, Failure> {
        let id = event_id(key);
        let answer = self.api.send(self.events(Method::GET, &[&id])).await?;
        if answer.status == 404 { Ok(None) } else { self.api.success(answer).map(|_| Some(id)) }
    }

    pub async fn check(&self) -> Result<(), Failure> {
        self.api.read::<Value>(self.events(Method::GET, &[]).query(&[("maxResults", 1)])).await.map(drop)
    }

    fn events(&self, method: Method, rest: &[&str]) -> RequestBuilder {
        self.api
            .service
            .request(method, &[&["calendar", "v3", "calendars", &self.id, "events"], rest].concat())
    }
}

/// Google's alphabet for ids includes lowercase hex.
fn event_id(key: &str) -> String {
    Digest::of(&[b"countersign event ", key.as_bytes()]).to_string()
}
