use countersign_http::{Failure, Page, collect_pages};
use countersign_office::Meeting;
use countersign_types::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};

use crate::graph::{Graph, Item, List};

pub async fn book(graph: &Graph, meeting: &Meeting<'_>, key: &str) -> Result<String, Failure> {
    let time =
        |time: Timestamp| json!({"dateTime": time.utc().format("%FT%T").to_string(), "timeZone": "UTC"});
    let attendee = |to: String| json!({"emailAddress": {"address": to}, "type": "required"});
    let event = json!({
        "transactionId": key,
        "subject": meeting.title,
        "body": {"contentType": "text", "content": meeting.description},
        "location": {"displayName": meeting.location.unwrap_or_default()},
        "start": time(meeting.starts_at),
        "end": time(meeting.ends_at),
        "attendees": Value::from_iter(meeting.attendees.iter().map(ToString::to_string).map(attendee)),
    });
    let _turn = graph.turns.acquire().await;
    let answer = graph.api.send(graph.request(Method::POST, &["events"]).json(&event)).await?;
    Ok(graph.api.success(answer)?.json::<Item>().unwrap_or_default().id)
}

/// Graph cannot filter on a transaction's id, so this reads the events at the meeting's time.
pub async fn find(graph: &Graph, meeting: &Meeting<'_>, key: &str) -> Result<Option<String>, Failure> {
    let [start, end] =
        [meeting.starts_at, meeting.ends_at].map(|time| time.utc().format("%FT%TZ").to_string());
    let query = &[("startDateTime", start.as_str()), ("endDateTime", &end), ("$select", "id,transactionId")];
    let page = |link: Option<String>| async move {
        let first = || Ok(graph.request(Method::GET, &["calendarView"]).query(query));
        let list: List = graph.api.read(link.map_or_else(first, |link| graph.follow(&link))?).await?;
        Ok(Page { items: list.value, next: list.next })
    };
    let (events, _) = collect_pages(1000, page).await?;
    Ok(events.into_iter().find(|event| event.transaction_id.as_deref() == Some(key)).map(|event| event.id))
}
