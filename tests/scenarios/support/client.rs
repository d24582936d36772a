use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder, multipart};
use serde_json::{Value, json};

use super::eventually;

/// One person's token. It follows the server when that restarts on another port.
#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    pub site: Arc<Mutex<String>>,
    pub token: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub media_type: String,
    /// A string if it is not JSON.
    pub body: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::of(request.send().await.unwrap()).await.unwrap()
    }

    pub async fn of(response: reqwest::Response) -> reqwest::Result<Self> {
        let status = response.status().as_u16();
        let media_type =
            response.headers().get("content-type").map_or("", |header| header.to_str().unwrap()).to_owned();
        let text = response.text().await?;
        Ok(Self { status, media_type, body: serde_json::from_str(&text).unwrap_or(Value::String(text)) })
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// Asserts a problem document whose detail holds `words`.
    #[track_caller]
    pub fn refused(self, status: u16, words: &str) {
        assert_eq!(self.media_type, "application/problem+json", "{} {}", self.status, self.body);
        let detail = self.expect(status)["detail"].as_str().unwrap().to_owned();
        assert!(detail.contains(words), "{detail:?} does not say {words:?}");
    }
}

impl Client {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/api/v1{path}", self.site.lock())).bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).await.expect(200)["items"].as_array().unwrap().clone()
    }

    pub async fn open(&self, character: &str, input: Value) -> String {
        let opened = self.post("/cases", json!({ "character": character, "input": input })).await;
        opened.expect(201)["id"].as_str().unwrap().to_owned()
    }

    pub async fn open_with(&self, character: &str, input: Value, file: multipart::Part) -> String {
        let form = multipart::Form::new().text("character", character.to_owned());
        let form = form.text("input", input.to_string()).part("file", file);
        let opened = Reply::to(self.request(Method::POST, "/cases").multipart(form)).await;
        opened.expect(201)["id"].as_str().unwrap().to_owned()
    }

    /// A case that the scripted model's usual reply fits.
    pub async fn open_bench(&self) -> String {
        self.open("bench", json!({ "text": "I was charged twice for my order." })).await
    }

    pub async fn case(&self, id: &str) -> Value {
        self.get(&format!("/cases/{id}")).await.expect(200)
    }

    pub async fn case_in(&self, id: &str, state: &str) -> Value {
        eventually(&format!("the case is {state}"), async || {
            Some(self.case(id).await).filter(|case| case["state"] == state)
        })
        .await
    }

    pub async fn pending(&self, case: &str) -> Value {
        self.first_of(case, "/approvals?state=pending&limit=500").await
    }

    pub async fn task(&self, case: &str) -> Value {
        self.first_of(case, "/tasks?state=open&limit=500").await
    }

    async fn first_of(&self, case: &str, path: &str) -> Value {
        let find = async || self.list(path).await.into_iter().find(|item| item["case_id"] == case);
        eventually(&format!("{path} lists the case"), find).await
    }

    pub async fn decide(&self, approval: &Value, decision: &str) -> Reply {
        let body = json!({ "decision": decision, "digest": approval["digest"], "comment": "Checked." });
        self.post(&format!("/approvals/{}/decision", approval["id"].as_str().unwrap()), body).await
    }

    pub async fn approve(&self, case: &str) {
        self.decide(&self.pending(case).await, "approve").await.expect(200);
    }

    pub async fn complete(&self, task: &Value, values: Value) -> Reply {
        self.post(&format!("/tasks/{}/complete", task["id"].as_str().unwrap()), json!({ "values": values }))
            .await
    }

    pub async fn resolve(&self, task: &Value, resolution: &str) {
        let path = format!("/tasks/{}/complete", task["id"].as_str().unwrap());
        self.post(&path, json!({ "resolution": resolution })).await.expect(200);
    }

    /// The kinds of a case's ledger entries.
    pub async fn history(&self, case: &str) -> Vec<String> {
        let entries = self.list(&format!("/cases/{case}/history")).await;
        entries.iter().map(|entry| entry["kind"].as_str().unwrap().to_owned()).collect()
    }
}
