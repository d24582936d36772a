//! Access tokens, by a refresh token or by client credentials (RFC 6749).

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use countersign_types::Digest;
use reqwest::{Client, RequestBuilder, StatusCode, header::AUTHORIZATION};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Mutex, task::spawn_blocking};

use crate::{Answer, Ending, Failure, Service, authorization, parse_url, service::LONGEST_ANSWER, typed};

/// A token is renewed this long before it ends.
const MARGIN: Duration = Duration::from_secs(60);

/// From a connector's settings. Without a refresh token, the client signs in as itself.
pub struct Grant<'a> {
    pub token_url: &'a str,
    pub client_id: &'a str,
    pub client_secret: Option<&'a SecretString>,
    pub refresh_token: Option<&'a SecretString>,
    pub scope: Option<&'a str>,
}

pub struct OAuth {
    name: String,
    issuer: Service,
    form: Vec<(&'static str, SecretString)>,
    /// Holds the newest refresh token. It is named after the settings, so new ones start afresh.
    kept: PathBuf,
    state: Mutex<State>,
}

struct State {
    access: Option<(SecretString, Instant)>,
    refresh: Option<SecretString>,
    /// Whether `refresh` is newer than the file.
    unsaved: bool,
}

#[derive(Deserialize)]
struct Issued {
    access_token: SecretString,
    refresh_token: Option<SecretString>,
    #[serde(default)]
    expires_in: Value,
}

impl OAuth {
    /// `name` begins sentences: "Google".
    pub fn new(name: &str, grant: Grant<'_>, http: Client, data_dir: &Path) -> Result<Self, String> {
        let [secret, refresh] = [grant.client_secret, grant.refresh_token]
            .map(|secret| secret.map(|secret| typed(secret.expose_secret())).filter(|text| !text.is_empty()));
        let client_id = typed(grant.client_id);
        if client_id.is_empty() || secret.or(refresh).is_none() {
            return Err("`client_id` is needed, with `refresh_token`, `client_secret` or both".into());
        }
        let url = parse_url("token_url", grant.token_url)?;
        let settings = [url.as_str(), client_id, refresh.unwrap_or_default()].join("\n");
        let form = [
            ("grant_type", Some(if refresh.is_some() { "refresh_token" } else { "client_credentials" })),
            ("client_id", Some(client_id)),
            ("client_secret", secret),
            ("scope", grant.scope),
        ];
        Ok(Self {
            name: name.to_owned(),
            issuer: Service::new(&format!("{name}'s sign-in service"), url, http),
            form: form.into_iter().filter_map(|(key, value)| Some((key, value?.into()))).collect(),
            kept: data_dir.join("oauth").join(Digest::of(&[settings.as_bytes()]).to_string()),
            state: Mutex::new(State { access: None, refresh: refresh.map(Into::into), unsaved: false }),
        })
    }

    /// A current token, other than one that the service has just `rejected`.
    pub async fn token(&self, rejected: Option<&SecretString>) -> Result<SecretString, Failure> {
        let mut state = self.state.lock().await;
        if let Some((token, until)) = &state.access
            && Instant::now() < *until
            && rejected.is_none_or(|rejected| rejected.expose_secret() != token.expose_secret())
        {
            return Ok(token.clone());
        }
        state.access = None;
        // Another node may have rotated it.
        if state.refresh.is_some()
            && !state.unsaved
            && let Ok(newest) = tokio::fs::read_to_string(&self.kept).await
        {
            state.refresh = Some(newest.into());
        }
        let issued = self.ask(state.refresh.as_ref()).await.map_err(Failure::of_read)?;
        if let Some(rotated) = issued.refresh_token.filter(|_| state.refresh.is_some()) {
            (state.refresh, state.unsaved) = (Some(rotated.clone()), true);
            let path = self.kept.clone();
            let saved =
                spawn_blocking(move || keep(&path, &rotated)).await.unwrap_or_else(|error| Err(error.into()));
            saved.map_err(|error| {
                Failure::not_now(format!(
                    "{}'s new refresh token cannot be saved: {}.",
                    self.name,
                    error.kind()
                ))
            })?;
            state.unsaved = false;
        }
        let seconds = issued.expires_in.as_u64().or_else(|| issued.expires_in.as_str()?.parse().ok());
        let life = Duration::from_secs(seconds.unwrap_or(3600).min(86_400)).saturating_sub(MARGIN);
        state.access = Some((issued.access_token.clone(), Instant::now() + life));
        Ok(issued.access_token)
    }

    async fn ask(&self, refresh: Option<&SecretString>) -> Result<Issued, Failure> {
        let fields =
            self.form.iter().map(|(key, value)| (*key, value)).chain(refresh.map(|r| ("refresh_token", r)));
        let form: Vec<_> = fields.map(|(key, value)| (key, value.expose_secret())).collect();
        let answer = self.issuer.send(self.issuer.post(&[]).form(&form)).await?;
        if answer.status.is_success() {
            return answer.json();
        }
        let (failure, said) = (answer.failure(), answer.json::<Value>().unwrap_or_default());
        let advice = match said.get("error").and_then(Value::as_str) {
            _ if failure.ending != Ending::Refused => return Err(failure),
            Some("invalid_grant" | "interaction_required") => {
                "no longer accepts the refresh token. To reconnect the account, set a new `refresh_token`"
            }
            Some("invalid_client" | "unauthorized_client") => {
                "does not accept `client_id` or `client_secret`"
            }
            Some("invalid_scope") => "does not grant this app the scope that it needs",
            _ => return Err(failure),
        };
        Err(Failure::refused(format!("{} {advice}.", self.name)))
    }

    /// [`Service::send`] with a token. A 401 proves that nothing was done, so it is followed by one
    /// more attempt with a new token.
    pub async fn send(&self, service: &Service, request: RequestBuilder) -> Result<Answer, Failure> {
        self.send_within(service, request, LONGEST_ANSWER).await
    }

    pub async fn send_within(
        &self,
        service: &Service,
        request: RequestBuilder,
        most_bytes: usize,
    ) -> Result<Answer, Failure> {
        let attempt = async |request: RequestBuilder, token: &SecretString| {
            let bearer = authorization("Bearer", token.expose_secret())
                .map_err(|_| Failure::not_now(format!("{} gave a token that cannot be used.", self.name)))?;
            service.send_within(request.header(AUTHORIZATION, bearer), most_bytes).await
        };
        let (token, again) = (self.token(None).await?, request.try_clone());
        let answer = attempt(request, &token).await?;
        match again.filter(|_| answer.status == StatusCode::UNAUTHORIZED) {
            Some(request) => attempt(request, &self.token(Some(&token)).await?).await,
            None => Ok(answer),
        }
    }
}

/// A temporary file is its owner's alone (0600), and replaces the old one whole.
fn keep(path: &Path, token: &SecretString) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(token.expose_secret().as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::stand_in::{Response, StandIn, client};

    fn oauth(server: &StandIn, refresh: Option<&str>, data: &Path) -> OAuth {
        let (url, refresh) = (format!("{}/token", server.url()), refresh.map(SecretString::from));
        let grant = Grant {
            token_url: &url,
            client_id: "app",
            client_secret: Some(&"SECRET".into()),
            refresh_token: refresh.as_ref(),
            scope: Some("mail"),
        };
        OAuth::new("Acme", grant, client(), data).unwrap()
    }

    fn asked(server: &StandIn) -> String {
        String::from_utf8(server.last("/token").body).unwrap()
    }

    #[tokio::test]
    async fn a_rotated_token_is_private_and_lasts_until_the_settings_change() {
        let (server, data) = (StandIn::start().await, tempfile::tempdir().unwrap());
        server.always("/token", Response::ok(json!({"access_token": "a", "refresh_token": "second"})));
        let first = oauth(&server, Some("first\n"), data.path());
        let (one, other) = tokio::join!(first.token(None), first.token(None));
        assert!(one.is_ok() && other.is_ok() && server.requests("/token").len() == 1);
        assert!(asked(&server).ends_with("refresh_token=first"));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&first.kept).unwrap()) & 0o777, 0o600);
        for (configured, used) in [("first", "refresh_token=second"), ("third", "refresh_token=third")] {
            oauth(&server, Some(configured), data.path()).token(None).await.unwrap();
            assert!(asked(&server).ends_with(used));
        }
        oauth(&server, None, data.path()).token(None).await.unwrap();
        assert_eq!(
            asked(&server),
            "grant_type=client_credentials&client_id=app&client_secret=SECRET&scope=mail"
        );
    }

    #[tokio::test]
    async fn a_token_is_renewed_when_it_ends_and_once_after_a_401() {
        let (server, data) = (StandIn::start().await, tempfile::tempdir().unwrap());
        for (token, seconds) in [("brief", json!("5")), ("old", json!(3600)), ("new", json!(3600))] {
            server.once("/token", Response::ok(json!({"access_token": token, "expires_in": seconds})));
        }
        server.always("/do", Response::bytes(401, ""));
        let (oauth, service) = (
            oauth(&server, None, data.path()),
            Service::new("Acme", server.url().parse().unwrap(), client()),
        );
        oauth.token(None).await.unwrap();
        assert_eq!(oauth.send(&service, service.post(&["do"]).body("x")).await.unwrap().status, 401);
        let sent = server.requests("/do");
        let tokens: Vec<_> = sent.iter().filter_map(|request| request.header("authorization")).collect();
        assert_eq!(tokens, ["Bearer old", "Bearer new"]);
    }

    #[tokio::test]
    async fn a_failed_sign_in_says_what_to_do_and_is_never_an_unknown_outcome() {
        let (server, data) = (StandIn::start().await, tempfile::tempdir().unwrap());
        for (status, error, ending, advice) in [
            (400, "invalid_grant", Ending::Refused, "reconnect"),
            (401, "invalid_client", Ending::Refused, "client_secret"),
            (429, "invalid_grant", Ending::NotNow, "429"),
            (503, "SECRET", Ending::NotNow, "503"),
        ] {
            server.once(
                "/token",
                Response::json(status, json!({"error": error, "error_description": "SECRET"})),
            );
            let failure = oauth(&server, Some("SECRET"), data.path()).token(None).await.unwrap_err();
            assert_eq!(failure.ending, ending);
            assert!(failure.reason.contains(advice) && !failure.reason.contains("SECRET"), "{failure}");
        }
    }
}
