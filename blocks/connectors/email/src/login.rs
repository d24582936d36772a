use std::path::Path;

use countersign_http::{Ending, ExposeSecret, Failure, Grant, OAuth, SecretString, typed};

use crate::Config;

pub struct Login {
    pub username: String,
    proof: Proof,
}

enum Proof {
    Password(SecretString),
    Token(Box<OAuth>),
}

impl Login {
    /// None for a relay that asks for none.
    pub fn new(
        config: &Config,
        address: &str,
        http: reqwest::Client,
        data_dir: &Path,
    ) -> Result<Option<Self>, String> {
        let has_client = config.client_id.is_some() || config.refresh_token.is_some();
        let proof = match (&config.password, &config.token_url) {
            (Some(password), None) if !has_client => Proof::Password(typed(password.expose_secret()).into()),
            (None, Some(token_url)) => {
                let grant = Grant {
                    token_url,
                    client_id: config.client_id.as_deref().unwrap_or_default(),
                    client_secret: config.client_secret.as_ref(),
                    refresh_token: config.refresh_token.as_ref(),
                    scope: config.scope.as_deref(),
                };
                Proof::Token(Box::new(OAuth::new("The mail provider", grant, http, data_dir)?))
            }
            (None, None) if !has_client && config.username.is_none() => return Ok(None),
            _ => return Err("set either `password`, or `token_url` with its client".into()),
        };
        Ok(Some(Self { username: typed(config.username.as_deref().unwrap_or(address)).to_owned(), proof }))
    }

    pub fn is_token(&self) -> bool {
        matches!(self.proof, Proof::Token(_))
    }

    /// Signs in with the password or the token. A token that is refused is renewed, once.
    pub async fn attempt<T, F>(&self, sign_in: impl Fn(SecretString) -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let oauth = match &self.proof {
            Proof::Password(password) => return sign_in(password.clone()).await,
            Proof::Token(oauth) => oauth,
        };
        let token = oauth.token(None).await?;
        match sign_in(token.clone()).await {
            Err(failure) if failure.ending == Ending::Refused => {
                sign_in(oauth.token(Some(&token)).await?).await
            }
            result => result,
        }
    }
}
