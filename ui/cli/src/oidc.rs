//! OpenID Connect: the authorization code flow, with PKCE.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use countersign_platform::{Error, Identity, IdentityProvider, Trip};
use countersign_types::Timestamp;
use openid::{CompactJson, DiscoveredClient, IdToken, Options, Pkce, PkceSha256, Prompt, StandardClaims};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::{
    config::{Config, read_text},
    guard::is_private_enough,
};

const TIMEOUT: Duration = Duration::from_secs(15);
/// Only these are held to their types, so that an odd `picture` or `birthdate` keeps nobody out.
const CHECKED_CLAIMS: [&str; 8] = ["iss", "sub", "aud", "azp", "exp", "iat", "auth_time", "nonce"];

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    issuer: Url,
    client_id: String,
    /// For the environment, rather than the file.
    client_secret: Option<SecretString>,
    client_secret_file: Option<PathBuf>,
    label: Option<String>,
    scopes: Option<String>,
    groups_claim: Option<String>,
    verified_claim: Option<String>,
}

pub struct Oidc {
    settings: Settings,
    secret: SecretString,
    redirect_uri: String,
    http: reqwest::Client,
}

#[derive(Serialize, Deserialize)]
struct Claims(Map<String, Value>);

impl CompactJson for Claims {}

impl Oidc {
    /// Asks the provider nothing yet, so that its outage cannot keep the server from starting.
    pub fn new(settings: &Settings, config: &Config) -> Result<Self> {
        ensure!(is_private_enough(&settings.issuer), "`oidc.issuer` must begin with https://");
        let secret = match (&settings.client_secret, &settings.client_secret_file) {
            (Some(secret), None) => secret.expose_secret().to_owned(),
            (None, Some(file)) => read_text(&config.data.join(file))?,
            _ => bail!("set either `oidc.client_secret_file` or COUNTERSIGN_OIDC__CLIENT_SECRET"),
        };
        ensure!(!secret.trim().is_empty(), "the client secret for `oidc` is empty");
        // RFC 6749 wants it form-encoded inside the Basic header, which the library leaves to its caller.
        let secret: String = url::form_urlencoded::byte_serialize(secret.trim().as_bytes()).collect();
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
        Ok(Self {
            settings: settings.clone(),
            secret: secret.into(),
            redirect_uri: format!("{}/sign-in/sso/done", config.site()),
            http: http
                .https_only(settings.issuer.scheme() == "https")
                .build()
                .context("cannot set up HTTP")?,
        })
    }

    /// Anew for each trip, so that a provider can change its keys at any time.
    async fn client(&self, trip: &Trip) -> Result<DiscoveredClient> {
        // The library's own discovery cannot reach an issuer whose path ends in a slash.
        let url = format!("{}/.well-known/openid-configuration", self.issuer().trim_end_matches('/'));
        let found: openid::Config = self.http.get(url).send().await?.error_for_status()?.json().await?;
        ensure!(found.issuer == self.settings.issuer, "the provider calls itself {}", found.issuer);
        ensure!(is_private_enough(&found.authorization_endpoint), "its sign-in page is not under https");
        let (id, secret) = (self.settings.client_id.clone(), self.secret.expose_secret().to_owned());
        let mut client = DiscoveredClient::new(
            found.into(),
            id,
            secret,
            self.redirect_uri.clone(),
            self.http.clone(),
            None,
        );
        client.pkce = Some(Pkce::S256(PkceSha256::replicate(trip.verifier.clone())));
        Ok(client)
    }

    async fn identify(&self, code: &str, trip: &Trip) -> Result<Identity> {
        let mut client = self.client(trip).await?;
        client.jwks = Some(openid::jwks_insecure(&self.http, client.config().jwks_uri.clone()).await?);
        let bearer = client.request_token(code).await?;
        let mut token = IdToken::<Claims>::new_encoded(bearer.id_token.as_deref().context("no ID token")?);
        client.decode_token(&mut token)?;
        let (header, Claims(claims)) = token.unwrap_decoded();
        let checked =
            CHECKED_CLAIMS.iter().filter_map(|&name| Some((name.to_owned(), claims.get(name)?.clone())));
        let checked: StandardClaims = serde_json::from_value(Value::Object(checked.collect()))?;
        client.validate_token(&IdToken::new_decoded(header, checked.clone()), trip.nonce.as_str(), None)?;
        let subject = checked.userinfo.sub;
        ensure!(!subject.is_empty(), "the ID token names no subject");

        let (groups, verified) = (self.groups_claim(), self.verified_claim());
        let mut sources = vec![claims];
        if let Some(url) = client.config().userinfo_endpoint.clone()
            && sources.iter().any(|claims| !claims.contains_key("email") || !claims.contains_key(groups))
        {
            let answer = self.http.get(url).bearer_auth(&bearer.access_token).send().await?;
            let more: Map<_, _> = answer.error_for_status()?.json().await?;
            ensure!(
                more.get("sub").and_then(Value::as_str) == Some(&subject),
                "userinfo is about someone else"
            );
            sources.push(more);
        }
        let claim = |name: &str| sources.iter().find_map(|claims| claims.get(name));
        let text = |value: &Value| value.as_str().map(str::to_owned);
        // The address and the word for it must come from the same answer.
        let vouched =
            sources.iter().filter(|claims| claims.get(verified).is_some_and(|is| is == true || is == "true"));
        Ok(Identity {
            subject,
            verified_email: vouched.filter_map(|claims| claims.get("email")).find_map(text),
            name: claim("name").and_then(text),
            groups: match claim(groups) {
                Some(Value::Array(many)) => many.iter().filter_map(text).collect(),
                one => one.and_then(text).into_iter().collect(),
            },
            authenticated_at: checked
                .auth_time
                .and_then(|seconds| seconds.checked_mul(1_000_000))
                .map(Timestamp::from_micros),
        })
    }

    fn groups_claim(&self) -> &str {
        self.settings.groups_claim.as_deref().unwrap_or("groups")
    }

    fn verified_claim(&self) -> &str {
        self.settings.verified_claim.as_deref().unwrap_or("email_verified")
    }
}

#[async_trait]
impl IdentityProvider for Oidc {
    fn issuer(&self) -> &str {
        self.settings.issuer.as_str()
    }

    fn label(&self) -> &str {
        self.settings.label.as_deref().unwrap_or("single sign-on")
    }

    async fn authorization_url(&self, trip: &Trip) -> Result<String, Error> {
        let options = Options {
            scope: Some(self.settings.scopes.as_deref().unwrap_or("openid email profile").to_owned()),
            state: Some(trip.state.clone()),
            nonce: Some(trip.nonce.clone()),
            // Asking for any age obliges the provider to say when the person signed in.
            max_age: chrono::Duration::from_std(trip.max_age).ok(),
            prompt: trip.max_age.is_zero().then(|| [Prompt::Login].into()),
            ..Options::default()
        };
        Ok(self.client(trip).await.map_err(failed)?.auth_url(&options).into())
    }

    async fn redeem(&self, code: &str, trip: &Trip) -> Result<Identity, Error> {
        self.identify(code, trip).await.map_err(failed)
    }
}

fn failed(error: anyhow::Error) -> Error {
    tracing::error!("single sign-on failed: {error:#}");
    Error::Unavailable("Single sign-on did not work. Try again. The cause is in the server's log.".to_owned())
}
