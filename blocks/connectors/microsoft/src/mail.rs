//! Sends by way of a draft, so that only the last and smallest request can be in doubt.

use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_blocks::Call;
use countersign_http::{Ending, Failure};
use countersign_office::{Enclosure, Letter, Order};
use reqwest::{
    Method, RequestBuilder,
    header::{CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::graph::{Graph, Item, List};

/// From this size a file goes by an upload session, in pieces of this size.
const PIECE: usize = 3 << 20;
const UPLOAD_HOSTS: [&str; 2] = ["outlook.office.com", "outlook.office365.com"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Upload {
    upload_url: String,
}

pub async fn send(graph: &Graph, mut letter: Letter<'_>, call: Call<'_>) -> Result<String, Failure> {
    let files = letter.detach(call.files).map_err(Failure::refused)?;
    let message = Order::Letter(letter).message(&graph.from, call.key, &[]).map_err(Failure::refused)?;
    let _turn = graph.turns.acquire().await;
    let request = graph.request(Method::POST, &["messages"]).header(CONTENT_TYPE, "text/plain");
    let Item { id, .. } = graph.api.read(request.body(BASE64_STANDARD.encode(message.formatted()))).await?;
    let sent = async {
        for file in &files {
            attach(graph, &id, file).await.map_err(Failure::of_read)?;
        }
        let request = graph.request(Method::POST, &["messages", &id, "send"]).header(CONTENT_LENGTH, 0);
        graph.api.success(graph.api.send(request).await?)
    };
    let sent = sent.await.map(drop);
    // Left in the mailbox, the draft could be sent by hand as well as by the next attempt.
    if sent.as_ref().is_err_and(|failure| failure.ending != Ending::Unknown) {
        let _ = graph.api.send(graph.request(Method::DELETE, &["messages", &id])).await;
    }
    sent.map(|()| id)
}

async fn attach(graph: &Graph, draft: &str, file: &Enclosure<'_>) -> Result<(), Failure> {
    let (Enclosure { name, media_type, bytes }, service) = (file, &graph.api.service);
    let size = bytes.len();
    if size < PIECE {
        let file = json!({"@odata.type": "#microsoft.graph.fileAttachment", "name": name,
            "contentType": media_type, "contentBytes": BASE64_STANDARD.encode(bytes)});
        let request = graph.request(Method::POST, &["messages", draft, "attachments"]).json(&file);
        return graph.api.read::<Value>(request).await.map(drop);
    }
    let item = json!({"attachmentType": "file", "name": name, "contentType": media_type, "size": size});
    let request = graph.request(Method::POST, &["messages", draft, "attachments", "createUploadSession"]);
    let Upload { upload_url } = graph.api.read(request.json(&json!({"AttachmentItem": item}))).await?;
    for (piece, start) in bytes.chunks(PIECE).zip((0..).step_by(PIECE)) {
        // The link carries its own authority, and must not be given ours.
        let request =
            service.follow(&upload_url, &UPLOAD_HOSTS)?.header(CONTENT_TYPE, "application/octet-stream");
        let request =
            request.header(CONTENT_RANGE, format!("bytes {start}-{}/{size}", start + piece.len() - 1));
        let (http, request) = request.body(piece.to_vec()).build_split();
        let mut request = request.map_err(|_| Failure::refused("An upload failed."))?;
        *request.method_mut() = Method::PUT;
        graph.api.success(service.send(RequestBuilder::from_parts(http, request)).await?)?;
    }
    Ok(())
}

pub async fn find(graph: &Graph, letter: &Letter<'_>, key: &str) -> Result<Option<String>, Failure> {
    let filter =
        format!("internetMessageId eq '{}'", letter.message_id(&graph.from, key).replace('\'', "''"));
    let request = graph.request(Method::GET, &["mailFolders", "sentitems", "messages"]);
    let sent: List =
        graph.api.read(request.query(&[("$filter", filter.as_str()), ("$select", "id,isDraft")])).await?;
    Ok(sent.value.into_iter().find(|mail| !mail.is_draft).map(|mail| mail.id))
}
