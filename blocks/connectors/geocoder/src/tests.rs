use countersign_http::stand_in::{Response, StandIn, client, impatient_client};
use countersign_types::Schema;
use serde_json::json;

use super::*;

fn geocoder(config: Value) -> Result<Geocoder, SetupError> {
    Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap().check(&config).unwrap();
    Geocoder::new(Some(serde_json::from_value(config).unwrap()), impatient_client())
}

fn place() -> Value {
    json!({"lat": "52.1", "lon": "-4.25", "display_name": "1 Mill Lane", "address": {"road": "Mill Lane"}, "licence": "ODbL"})
}

async fn start(pause_ms: u16) -> (StandIn, Geocoder) {
    let server = StandIn::start().await;
    server
        .always("/search", Response::ok(json!([place(), {"lat": "?"}])))
        .always("/reverse", Response::ok(place()));
    let config = json!({"url": server.url(), "contact": "it@example.org", "countries": "nl, be", "pause_ms": pause_ms});
    (server, geocoder(config).unwrap())
}

async fn ask(geocoder: &Geocoder, operation: &str, payload: Value) -> Delivery {
    let delivery = geocoder.perform(Call { operation, payload: &payload, files: &[], key: "" }).await;
    if let Delivery::Done(output) = &delivery {
        geocoder.manifest().operations[operation].output.check(output).unwrap();
    }
    delivery
}

async fn search(geocoder: &Geocoder, query: &str) -> Delivery {
    ask(geocoder, "search", json!({"query": query})).await
}

#[tokio::test]
async fn a_search_says_who_asks_and_whose_data_it_is() {
    let (server, geocoder) = start(0).await;
    let place = json!({"name": "1 Mill Lane", "latitude": 52.1, "longitude": -4.25, "address": {"road": "Mill Lane"}});
    let found = Delivery::Done(json!({"places": [place], "attribution": "ODbL"}));
    assert_eq!(search(&geocoder, "Mill & Lane #1").await, found);
    let request = server.last("");
    assert!(request.header("user-agent").unwrap().ends_with("(it@example.org)"));
    let sent = ["q", "limit", "format", "countrycodes", "accept-language"].map(|name| request.param(name));
    assert_eq!(sent, [Some("Mill & Lane #1"), Some("5"), Some("jsonv2"), Some("nl,be"), None]);
    assert_eq!(ask(&geocoder, "reverse", json!({"latitude": 52.1, "longitude": -4})).await, found);
    assert_eq!(server.last("").param("lon"), Some("-4.00000"));
}

#[tokio::test]
async fn finding_nothing_is_an_answer() {
    let (server, geocoder) = start(0).await;
    server.once("", Response::ok(json!([]))).once("", Response::ok(json!({"error": "Unable to geocode"})));
    for delivery in [
        search(&geocoder, "x").await,
        ask(&geocoder, "reverse", json!({"latitude": 0, "longitude": 0})).await,
    ] {
        assert!(matches!(delivery, Delivery::Done(output) if output["places"] == json!([])));
    }
}

#[tokio::test]
async fn a_question_is_asked_once_and_the_next_waits_its_turn() {
    let (server, geocoder) = start(60_000).await;
    let (first, second) = tokio::join!(search(&geocoder, "Mill Lane"), search(&geocoder, " Mill\r\nLane"));
    assert!(matches!(first, Delivery::Done(_)) && first == second);
    assert!(matches!(search(&geocoder, "High St").await, Delivery::NotNow { retry_after: Some(_), .. }));
    assert_eq!(server.requests("").len(), 1);
}

#[tokio::test]
async fn it_stops_asking_when_told_to() {
    for status in [429, 403] {
        let (server, geocoder) = start(0).await;
        server.once("", Response::bytes(status, ""));
        assert_eq!(matches!(search(&geocoder, "x").await, Delivery::Refused { .. }), status == 403);
        assert!(matches!(search(&geocoder, "y").await, Delivery::NotNow { .. }));
        assert_eq!(server.requests("").len(), 1);
    }
}

#[tokio::test]
async fn a_failure_is_not_cached() {
    let (server, geocoder) = start(0).await;
    for response in [Response::bytes(502, ""), Response::bytes(200, "<html>"), Response::Silence] {
        server.once("", response);
        assert!(matches!(search(&geocoder, "x").await, Delivery::NotNow { .. }));
    }
    assert!(matches!(search(&geocoder, "x").await, Delivery::Done(_)));
    server.once("/status", Response::bytes(200, "OK")).once("/status", Response::bytes(500, "ERROR"));
    assert!(geocoder.health().await.is_ok() && geocoder.health().await.is_err());
}

#[tokio::test]
async fn it_is_off_until_configured() {
    let bare = Geocoder::new(None, client()).unwrap();
    assert!(
        matches!(search(&bare, "x").await, Delivery::Refused { reason } if reason.contains("not set up"))
    );
    for (config, key) in [
        (json!({"contact": " "}), "contact"),
        (json!({"contact": "it@example.org", "pause_ms": 999}), "pause_ms"),
    ] {
        assert!(geocoder(config).err().unwrap().to_string().contains(key));
    }
}
