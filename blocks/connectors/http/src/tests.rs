use serde_json::{Value, json};

use crate::{
    stand_in::{Response, StandIn, client},
    *,
};

async fn service() -> (StandIn, Service) {
    let server = StandIn::start().await;
    let base = parse_url("url", &format!(" {}/v1/\r\n", server.url())).unwrap();
    (server, Service::new("It", base, client()).authorized("Bearer", &"s3cret\n".into()).unwrap())
}

#[tokio::test]
async fn an_id_stays_one_segment_of_the_path() {
    let (server, service) = service().await;
    service.send(service.get(&["items", "a/../b?c#d%2e"])).await.unwrap();
    assert_eq!(server.last("").path, "/v1/items/a%2F..%2Fb%3Fc%23d%252e");
    for id in ["", ".", "..", ".\t."] {
        assert_eq!(service.send(service.get(&["items", id])).await.err().unwrap().ending, Ending::Refused);
    }
    assert_eq!(server.requests("").len(), 1);
}

#[tokio::test]
async fn credentials_follow_only_links_to_the_same_origin() {
    let ((server, service), other) = (service().await, StandIn::start().await);
    service.send(service.follow(&format!("{}/next", server.url()), &[]).unwrap()).await.unwrap();
    assert_eq!(server.last("/next").header("authorization"), Some("Bearer s3cret"));
    assert!(service.follow(other.url(), &["127.0.0.1"]).is_err());
}

#[tokio::test]
async fn a_failed_read_is_never_an_unknown_outcome() {
    let (server, service) = service().await;
    for response in [Response::bytes(502, ""), Response::bytes(200, "<html>"), Response::Raw(Vec::new())] {
        server.once("", response);
        assert_eq!(service.read::<Value>(service.get(&[])).await.unwrap_err().ending, Ending::NotNow);
    }
}

#[tokio::test]
async fn a_download_is_bounded_with_or_without_a_length() {
    let (server, service) = service().await;
    for response in [Response::bytes(200, "12345"), Response::Raw(b"HTTP/1.1 200 OK\r\n\r\n12345".into())] {
        server.always("", response);
        assert_eq!(service.download(service.get(&[]), 5).await.unwrap(), b"12345");
        assert_eq!(service.download(service.get(&[]), 4).await.unwrap_err().ending, Ending::Refused);
    }
}

#[tokio::test]
async fn a_quote_is_one_line_without_secrets() {
    assert_eq!(service().await.1.quote("bad\r\n token s3cret"), "“bad token [hidden]”");
}

#[tokio::test]
async fn paging_crosses_empty_pages_and_always_ends() {
    let pages = [json!([1, 2]), json!([]), json!([3])];
    let fetch = |at: Option<usize>| {
        let at = at.unwrap_or(0);
        let items = pages[at].as_array().unwrap().clone();
        async move { Ok(Page { items, next: (at < 2).then_some(at + 1) }) }
    };
    assert_eq!(collect_pages(3, fetch).await.unwrap(), (vec![json!(1), json!(2), json!(3)], false));
    assert_eq!(collect_pages(1, fetch).await.unwrap(), (vec![json!(1)], true));
    let endless = collect_pages(1, |_| async { Ok(Page::<(), _> { items: Vec::new(), next: Some(()) }) });
    assert_eq!(endless.await.unwrap(), (Vec::new(), true));
}

#[test]
fn a_split_prefers_gaps_and_keeps_graphemes_whole() {
    assert_eq!(chat::split("one two\n\nth ree", 12).unwrap(), ["one two", "th ree"]);
    assert_eq!(chat::split("abcde👍🏽f", 8).unwrap(), ["abcde", "👍🏽f"]);
    assert!(chat::split(" \n", 8).is_err() && chat::split(&"x".repeat(41), 8).is_err());
}

#[test]
fn a_split_loses_only_white_space_and_keeps_to_its_limit() {
    let pieces = ["a", " ", "\r\n", "😀", "\u{301}", "語"];
    for number in 0..pieces.len().pow(5) {
        let text = (0..5).map(|digit| pieces[number / 6usize.pow(digit) % 6]).collect::<String>() + "z";
        let parts = chat::split(&text, 5).unwrap();
        assert!(parts.iter().all(|part| (1..=5).contains(&part.encode_utf16().count())), "{parts:?}");
        assert_eq!(parts.concat().replace(char::is_whitespace, ""), text.replace(char::is_whitespace, ""));
    }
}
