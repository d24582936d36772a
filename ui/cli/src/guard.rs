//! Refuses requests that another site made a browser send.

use actix_web::{
    Error,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    http::{StatusCode, header, uri::Authority},
    middleware::Next,
};
use countersign_api::Problem;
use url::Url;

/// The address that people use, if one is configured.
pub struct PublicUrl(pub Option<Url>);

pub async fn same_site(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    let public = request.app_data::<PublicUrl>().and_then(|public| public.0.as_ref());
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header(header::HOST).unwrap_or_default();
    // A load balancer probes by whatever address it knows, and a webhook proves itself by its signature.
    if request.path() != "/healthz" && !request.path().starts_with("/hooks/") && !is_own_host(host, public) {
        let advice = "This server does not answer under that host name. Its operator can set `public_url`.";
        return Err(Problem::new(StatusCode::MISDIRECTED_REQUEST, advice).into());
    }
    if !request.method().is_safe()
        && header(header::ORIGIN).is_some_and(|origin| !is_own_origin(origin, host, public))
    {
        return Err(Problem::new(StatusCode::FORBIDDEN, "Requests from other sites are refused.").into());
    }
    next.call(request).await
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

/// Whether a secret may travel there.
pub fn is_private_enough(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && url.host_str().is_some_and(is_loopback))
}

/// Any other name could be an attacker's, pointed at this address.
fn is_own_host(host: &str, public: Option<&Url>) -> bool {
    host.parse().is_ok_and(|authority: Authority| {
        is_loopback(authority.host())
            || public.and_then(Url::host_str).is_some_and(|own| own.eq_ignore_ascii_case(authority.host()))
    })
}

fn is_own_origin(origin: &str, host: &str, public: Option<&Url>) -> bool {
    let direct = origin.strip_prefix("http://") == Some(host) && is_own_host(host, None);
    direct || public.is_some_and(|public| public.origin().ascii_serialization() == origin)
}
