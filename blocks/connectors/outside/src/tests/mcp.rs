use countersign_http::stand_in::{Response, StandIn};

use super::*;

fn result(id: u64, result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}

fn hello(version: &str) -> Value {
    result(1, json!({ "protocolVersion": version, "capabilities": { "tools": {} }, "serverInfo": {} }))
}

fn done() -> Value {
    result(2, json!({ "content": [], "structuredContent": { "id": 7 } }))
}

fn error(code: i64) -> Value {
    json!({ "jsonrpc": "2.0", "id": 2, "error": { "code": code, "message": format!("Bad {SECRET}") } })
}

fn tool_error() -> Value {
    result(
        2,
        json!({ "isError": true, "content": [{ "type": "text", "text": format!("{SECRET} expired") }] }),
    )
}

fn events(messages: &[Value]) -> Response {
    let events: String =
        messages.iter().map(|message| format!("event: message\r\ndata: {message}\r\n\r\n")).collect();
    Response::bytes(200, events).header("content-type", "text/event-stream; charset=utf-8")
}

/// A server on stdio that shakes hands, takes a request, and goes on with `then`.
fn stdio(run: &str, then: &str) -> Site {
    let hear = r#"hear() { read -r line; printf '%s\n' "$line" >> ~/heard; }"#;
    let script = format!("{hear}\nhear; echo '{}'; hear; hear\n{then}", hello("2025-06-18"));
    Site::script(&format!("kind: mcp, {run}"), &script)
}

/// A server on HTTP that shakes hands, and gives these answers to the requests after that.
async fn remote(run: &str, answers: impl IntoIterator<Item = Response>) -> (Site, StandIn) {
    let (server, mut answers) = (StandIn::start().await, Vec::from_iter(answers).into_iter());
    server.on("/mcp", move |request| match request.json()["method"].as_str() {
        Some("initialize") => Response::ok(hello("2025-06-18")).header("mcp-session-id", "session-1"),
        Some("tools/call" | "tools/list") => answers.next().unwrap(),
        _ => Response::bytes(202, ""),
    });
    (Site::new(&format!("kind: mcp, url: '{}/mcp', {run}", server.url())), server)
}

#[tokio::test]
async fn on_stdio_it_shakes_hands_calls_the_tool_and_grants_nothing() {
    let then = format!(
        r#"echo '{{"jsonrpc":"2.0","method":"notifications/message"}}'; echo
        echo '{{"jsonrpc":"2.0","id":2,"method":"ping"}}'; hear
        echo '{{"jsonrpc":"2.0","id":"a","method":"sampling/createMessage"}}'; hear
        echo '{}'; cat"#,
        done()
    );
    let site = stdio("tools: { write: addNote }", &then);
    assert_eq!(write(&site.block()).await, Delivery::Done(json!({ "id": 7 })));
    let heard: Vec<Value> = site.left("heard").unwrap().lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        (&heard[0]["method"], &heard[0]["params"]["capabilities"]),
        (&json!("initialize"), &json!({}))
    );
    assert_eq!(heard[1], json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    let params = json!({ "name": "addNote", "arguments": { "text": "Hello" }, "_meta": { "countersign/key": "key-1" } });
    assert_eq!(heard[2], json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params }));
    assert_eq!((&heard[3], &heard[4]["error"]["code"]), (&result(2, json!({})), &json!(-32601)));
}

#[tokio::test]
async fn on_stdio_each_ending_is_what_it_proves() {
    let say = |message: Value| format!("echo '{message}'");
    for (then, expected) in [
        ("echo \"$TOKEN\" >&2; exit 1".to_owned(), "Unknown: broke off"),
        ("echo \"$TOKEN\"".to_owned(), "Unknown: unexpected form"),
        ("cat /dev/zero".to_owned(), "Unknown: more than 4194304 bytes"),
        (say(result(9, json!({ "content": [] }))), "Unknown: unexpected form"),
        (say(result(2, json!({}))), "Unknown: unexpected form"),
        (say(result(2, json!({ "content": [] }))), "Unknown: does not fit its manifest"),
        (say(tool_error()), "Unknown: “[hidden] expired”"),
        (say(error(-32602)), "Unknown: “Bad [hidden]”"),
        (say(error(-32601)), "Refused: -32601"),
    ] {
        assert_ends(write(&stdio("", &then).block()).await, expected);
    }
    assert_ends(write(&stdio("timeout_seconds: 3", "sleep 600").block()).await, "Unknown: in time");

    let text = result(2, json!({ "content": [{ "type": "text", "text": "a" }, { "type": "image" }] }));
    let looked = call(&stdio("", &say(text)).reader(), "look", json!({})).await;
    assert_eq!(looked, Delivery::Done(json!({ "text": "a" })));
    let not_found = result(2, json!({ "isError": true, "content": [] }));
    assert_ends(call(&stdio("", &say(not_found)).reader(), "look", json!({})).await, "Refused: failed");
}

#[tokio::test]
async fn a_failed_handshake_had_no_effect() {
    assert_ends(write(&Site::script("kind: mcp", "exit 1").block()).await, "NotNow: broke off");
    let future = Site::script("kind: mcp", &format!("read -r line; echo '{}'", hello("2099-01-01")));
    assert_ends(write(&future.block()).await, "Refused: revision “2099-01-01”");

    let (site, server) = remote("", []).await;
    for (status, expected) in
        [(500, "NotNow: 500"), (429, "NotNow: 429"), (401, "Refused: expired"), (404, "Refused: 404")]
    {
        server.once("", Response::bytes(status, SECRET));
        assert_ends(write(&site.block()).await, expected);
    }
    assert!(server.requests("").iter().all(|request| request.json()["method"] == "initialize"));
}

#[tokio::test]
async fn on_http_it_keeps_the_session_reads_a_stream_and_ends_the_session() {
    let ping = json!({ "jsonrpc": "2.0", "id": 2, "method": "ping" });
    let (site, server) = remote("", [events(&[ping, done()])]).await;
    assert_ends(call(&site.block(), "unlisted", json!({})).await, "Refused: no operation");
    assert_eq!(write(&site.block()).await, Delivery::Done(json!({ "id": 7 })));
    let requests = server.requests("");
    let headers =
        |name| requests.iter().map(|request| request.header(name).unwrap_or("-")).collect::<Vec<_>>();
    assert_eq!(headers("idempotency-key"), ["-", "-", "key-1", "-", "-"]);
    assert_eq!(headers("mcp-session-id"), ["-", "session-1", "session-1", "session-1", "session-1"]);
    assert_eq!(headers("mcp-protocol-version")[1..], ["2025-06-18"; 4]);
    assert_eq!(headers("accept")[..4], ["application/json, text/event-stream"; 4]);
    assert_eq!(headers("authorization"), [&format!("Bearer {SECRET}"); 5]);
    assert_eq!((requests[3].json(), requests[4].method.as_str()), (result(2, json!({})), "DELETE"));
}

#[tokio::test]
async fn on_http_each_ending_is_what_it_proves() {
    let elsewhere = StandIn::start().await;
    for (response, expected) in [
        (Response::ok(done()), "Done: 7"),
        (Response::bytes(429, "").header("retry-after", "7"), "NotNow: Some(7s)"),
        (Response::bytes(404, ""), "NotNow: ended the session"),
        (Response::bytes(401, SECRET), "Refused: expired"),
        (Response::bytes(307, "").header("location", elsewhere.url()), "Refused: not followed"),
        (Response::bytes(502, SECRET), "Unknown: 502"),
        (Response::bytes(200, SECRET), "Unknown: unexpected form"),
        (Response::bytes(202, ""), "Unknown: broke off"),
        (events(&[json!({ "method": "notifications/progress" })]), "Unknown: broke off"),
        (events(&[tool_error()]), "Unknown: “[hidden] expired”"),
        (Response::bytes(200, vec![b' '; 5 << 20]), "Unknown: more than 4194304 bytes"),
    ] {
        let (site, _server) = remote("", [response]).await;
        assert_ends(write(&site.block()).await, expected);
    }
    assert!(elsewhere.requests("").is_empty());
    let (site, _server) = remote("timeout_seconds: 3", [Response::Silence]).await;
    assert_ends(write(&site.block()).await, "Unknown: in time");
}

#[tokio::test]
async fn a_refused_reply_to_the_server_does_not_refuse_the_call() {
    let (site, server) = remote("", []).await;
    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
    for response in [
        Response::ok(hello("2025-11-25")),
        Response::bytes(202, ""),
        events(&[ping]),
        Response::bytes(429, ""),
    ] {
        server.once("", response);
    }
    assert_ends(write(&site.block()).await, "Unknown: 429");
}

#[tokio::test]
async fn health_looks_for_each_listed_tool_on_every_page() {
    let page = |id, names: &[&str], next: Option<&str>| {
        let tools = Value::from_iter(names.iter().map(|name| json!({ "name": name })));
        Response::ok(result(id, json!({ "tools": tools, "nextCursor": next })))
    };
    let pages = [
        page(2, &["write"], Some("a")),
        page(3, &[], Some("b")),
        page(4, &["look"], None),
        page(2, &["write"], None),
    ];
    let (site, server) = remote("", pages).await;
    assert!(site.block().health().await.unwrap().contains("has every tool"));
    assert_eq!(server.last("POST /mcp").json()["params"], json!({ "cursor": "b" }));
    assert_eq!(site.block().health().await.unwrap_err(), "The MCP server has no tool `look`.");
}
