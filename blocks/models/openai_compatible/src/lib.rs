//! Any server that speaks the chat completions API.

mod config;
mod reply;
mod schema;
mod transport;

use std::time::Duration;

use async_openai::Client;
use countersign_blocks::{
    Message, Model, ModelError, ModelInfo, ModelReply, ModelRequest, Terms, async_trait,
};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use config::Endpoint;
pub use config::{Config, ConfigError, Dialect};
use schema::Portable;

pub struct OpenAiCompatible {
    client: Client<Endpoint>,
    info: ModelInfo,
    terms: Terms,
    dialect: Dialect,
    reasoning_tokens: usize,
}

impl OpenAiCompatible {
    /// Reads the key, but does not contact the server.
    pub fn new(config: Config, http: reqwest::Client) -> Result<Self, ConfigError> {
        let timeout = Duration::from_secs(config.timeout_seconds.get().into());
        let sender = http.clone();
        let once = tower::service_fn(move |request| transport::send(sender.clone(), request, timeout));
        Ok(Self {
            client: Client::build(http, Endpoint::new(&config)?).with_http_service(once),
            info: config.info()?,
            terms: config.terms()?,
            dialect: config.dialect(),
            reasoning_tokens: config.reasoning_tokens,
        })
    }

    /// Gives it its name in the configuration, without which no skill can be assigned to it.
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.terms.name);
        self
    }
}

#[async_trait]
impl Model for OpenAiCompatible {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn terms(&self) -> &Terms {
        &self.terms
    }

    async fn complete(&self, request: &ModelRequest) -> Result<ModelReply, ModelError> {
        let portable = Portable::of(&request.schema)?;
        let tokens = request.max_output_tokens.saturating_add(self.reasoning_tokens);
        let body = Body {
            model: &self.info.name,
            messages: &request.messages,
            response_format: ResponseFormat::JsonSchema {
                json_schema: NamedSchema {
                    name: schema_name(&request.schema_name),
                    strict: portable.strict,
                    schema: &portable.schema,
                },
            },
            sampling: match self.dialect {
                Dialect::Openai => Sampling::Openai { max_completion_tokens: tokens },
                Dialect::Generic => Sampling::Generic { max_tokens: tokens, temperature: 0 },
            },
        };
        // Taken raw, because async-openai logs any body that does not fit the type it is asked for.
        let raw: Box<RawValue> = self.client.chat().create_byot(body).await.map_err(transport::cause)?;
        let mut reply = reply::read(raw.get())?;
        portable.drop_added_nulls(&mut reply.text);
        Ok(reply)
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: &'a [Message],
    response_format: ResponseFormat<'a>,
    #[serde(flatten)]
    sampling: Sampling,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Sampling {
    Openai { max_completion_tokens: usize },
    Generic { max_tokens: usize, temperature: u8 },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ResponseFormat<'a> {
    JsonSchema { json_schema: NamedSchema<'a> },
}

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: String,
    strict: bool,
    schema: &'a Value,
}

/// OpenAI takes up to 64 letters, digits, dashes and underscores.
fn schema_name(name: &str) -> String {
    name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

fn permanent(reason: impl Into<String>) -> ModelError {
    ModelError::Permanent { reason: reason.into() }
}
