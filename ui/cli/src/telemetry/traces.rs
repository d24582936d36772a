//! OpenTelemetry spans, sent as OTLP over HTTP. The standard `OTEL_` variables configure them.

use std::time::Duration;

use actix_web::dev::ServiceRequest;
use anyhow::{Context, Result};
use countersign_platform::SPANS;
use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Span, Subscriber, field::Empty};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{
    Layer,
    filter::{LevelFilter, Targets},
    registry::LookupSpan,
};

const ENDPOINTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];

/// The exporter has a thread of its own, and lends its requests to our runtime.
#[derive(Debug)]
struct Courier(reqwest::Client, tokio::runtime::Handle);

/// `None` unless an endpoint is configured.
pub fn provider() -> Result<Option<SdkTracerProvider>> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if !ENDPOINTS.into_iter().any(is_set) {
        return Ok(None);
    }
    // Batches are five seconds apart, which is just when many servers close an idle connection.
    let http = reqwest::Client::builder().pool_idle_timeout(Duration::from_secs(2));
    let http = http.timeout(Duration::from_secs(10)).build()?;
    let courier = Courier(http, tokio::runtime::Handle::current());
    let exporter = SpanExporter::builder().with_http().with_http_client(courier).build();
    let mut resource = Resource::builder();
    if !is_set("OTEL_SERVICE_NAME") {
        resource = resource.with_service_name("countersign");
    }
    let provider = SdkTracerProvider::builder().with_resource(resource.build());
    Ok(Some(provider.with_batch_exporter(exporter.context("in an OTEL_ variable")?).build()))
}

/// Takes our own spans, and no library's and no log line.
pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(provider: &SdkTracerProvider) -> impl Layer<S> + use<S> {
    tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("countersign"))
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_tracked_inactivity(false)
        .with_filter(Targets::new().with_target(SPANS, LevelFilter::DEBUG))
}

/// Continues the caller's trace. The path is left out, since a sign-in link's is a secret.
pub fn request_span(request: &ServiceRequest, method: &str) -> Span {
    let span = tracing::debug_span!(
        target: SPANS, "request",
        otel.kind = "server", otel.status_code = Empty,
        http.request.method = method, http.route = Empty, http.response.status_code = Empty,
    );
    if !span.is_disabled()
        && let Some(parent) = request.headers().get("traceparent").and_then(|parent| parent.to_str().ok())
    {
        let carrier = std::collections::HashMap::from([("traceparent".to_owned(), parent.to_owned())]);
        span.set_parent(TraceContextPropagator::new().extract(&carrier)).ok();
    }
    span
}

pub fn end_request_span(span: &Span, method: &str, route: &str, status: u16) {
    use opentelemetry::trace::TraceContextExt;

    if span.is_disabled() {
        return;
    }
    span.context().span().update_name(format!("{method} {route}"));
    span.record("http.route", route).record("http.response.status_code", i64::from(status));
    if status >= 500 {
        span.record("otel.status_code", "error");
    }
}

#[async_trait::async_trait]
impl HttpClient for Courier {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (http, request) = (self.0.clone(), request.try_into()?);
        let sent = self.1.spawn(async move { http.execute(request).await }).await?;
        let reply = sent.and_then(reqwest::Response::error_for_status).map_err(reqwest::Error::without_url);
        let reply = reply.inspect_err(|error| tracing::warn!(%error, "could not export spans"))?;
        Ok(Response::builder().status(reply.status()).body(Bytes::new())?)
    }
}
