mod download;
mod grammar;
mod hub;
mod inference;

fn client() -> reqwest::ClientBuilder {
    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
}
