//! A scripted model and a webhook's far end, on loopback.

use std::{collections::VecDeque, net::TcpListener, sync::Arc, time::Duration};

use actix_web::{App, HttpRequest, HttpResponse, HttpServer, http::StatusCode, web};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

/// The model never answers a prompt with these words.
pub const SLOW: &str = "Take your time.";

#[derive(Clone)]
pub struct Services {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
pub struct Script {
    /// The model's next replies. After them it says `billing`, quoting "charged twice".
    pub replies: VecDeque<Result<String, u16>>,
    /// The prompt tokens that it reports.
    pub prompt_tokens: Option<u64>,
    pub prompts: Vec<Value>,
    /// What the sink does with its next requests. After them it answers 200.
    pub sink: VecDeque<Sink>,
    /// Each request's `Idempotency-Key` and body.
    pub deliveries: Vec<(String, Value)>,
}

pub enum Sink {
    Status(u16),
    /// Takes the request, and never answers.
    Silent,
}

impl Services {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let services =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), script: Arc::default() };
        let shared = web::Data::new(services.clone());
        let app = move || {
            App::new()
                .app_data(shared.clone())
                .route("/v1/chat/completions", web::post().to(complete))
                .route("/sink", web::post().to(receive))
        };
        let patient =
            HttpServer::new(app).workers(1).disable_signals().client_request_timeout(Duration::ZERO);
        tokio::spawn(patient.listen(listener).unwrap().run());
        services
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock()
    }

    pub fn deliveries(&self) -> Vec<(String, Value)> {
        self.script().deliveries.clone()
    }
}

async fn complete(services: web::Data<Services>, prompt: web::Json<Value>) -> HttpResponse {
    if prompt.to_string().contains(SLOW) {
        return std::future::pending().await;
    }
    let mut script = services.script();
    script.prompts.push(prompt.0);
    let usual = || Ok(json!({ "category": "billing", "quote": "charged twice" }).to_string());
    match script.replies.pop_front().unwrap_or_else(usual) {
        Ok(content) => HttpResponse::Ok()
            .json(json!({ "choices": [{ "finish_reason": "stop", "message": { "content": content } }], "usage": { "prompt_tokens": script.prompt_tokens } })),
        Err(status) => HttpResponse::new(StatusCode::from_u16(status).unwrap()),
    }
}

async fn receive(
    services: web::Data<Services>,
    request: HttpRequest,
    body: web::Json<Value>,
) -> HttpResponse {
    let key = request.headers().get("idempotency-key").unwrap().to_str().unwrap().to_owned();
    services.script().deliveries.push((key, body.0));
    let next = services.script().sink.pop_front();
    match next {
        None => HttpResponse::Ok().json(json!({ "ok": true })),
        Some(Sink::Status(status)) => HttpResponse::new(StatusCode::from_u16(status).unwrap()),
        Some(Sink::Silent) => std::future::pending().await,
    }
}
