//! Times each request, and serves the metrics on an address of their own.

use std::{net::TcpListener, sync::Arc, time::Instant};

use actix_web::{
    App, Error, HttpResponse, HttpServer,
    body::MessageBody,
    dev::{Server, ServiceRequest, ServiceResponse},
    error::ErrorInternalServerError,
    middleware::Next,
    web,
};
use countersign_platform::{Operator, timings};
use prometheus_client::{
    encoding::{EncodeLabelSet, text::encode},
    metrics::{family::Family, histogram::Histogram},
    registry::Unit,
};
use tracing::Instrument;

use super::traces;

const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const METHODS: [&str; 7] = ["GET", "POST", "PATCH", "DELETE", "PUT", "HEAD", "OPTIONS"];

/// Each comes from a closed set, so that no caller can add a series or put text in one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Labels {
    method: &'static str,
    route: String,
    status: u16,
}

#[derive(Clone)]
pub struct Requests(Family<Labels, Histogram>);

impl Default for Requests {
    fn default() -> Self {
        Self(timings())
    }
}

pub async fn measure(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    let method = METHODS.into_iter().find(|known| request.method() == *known).unwrap_or("OTHER");
    let span = traces::request_span(&request, method);
    let requests = request.app_data::<Option<Requests>>().cloned().flatten();
    if requests.is_none() && span.is_disabled() {
        return next.call(request).await;
    }
    let began = Instant::now();
    let response = next.call(request).instrument(span.clone()).await;
    let (route, status) = match &response {
        Ok(response) => (response.request().match_pattern(), response.status().as_u16()),
        Err(refusal) => (None, refusal.as_response_error().status_code().as_u16()),
    };
    let route = route.unwrap_or_else(|| "none".to_owned());
    traces::end_request_span(&span, method, &route, status);
    if let Some(Requests(requests)) = requests {
        requests.get_or_create(&Labels { method, route, status }).observe(began.elapsed().as_secs_f64());
    }
    response
}

pub fn serve(listener: TcpListener, operator: Arc<Operator>, requests: Requests) -> std::io::Result<Server> {
    let app = move || {
        App::new()
            .app_data(web::Data::from(Arc::clone(&operator)))
            .app_data(web::Data::new(requests.clone()))
            .route("/metrics", web::get().to(scrape))
    };
    Ok(HttpServer::new(app).workers(1).disable_signals().listen(listener)?.run())
}

async fn scrape(operator: web::Data<Operator>, requests: web::Data<Requests>) -> Result<HttpResponse, Error> {
    let (mut registry, mut text) = (operator.metrics().await, String::new());
    registry.register_with_unit("request", "HTTP requests", Unit::Seconds, requests.0.clone());
    encode(&mut text, &registry).map_err(ErrorInternalServerError)?;
    Ok(HttpResponse::Ok().content_type(MEDIA_TYPE).body(text))
}
