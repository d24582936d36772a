use countersign_blocks::{Finish, ModelError, ModelReply};
use serde::Deserialize;

use crate::permanent;

/// Only what is needed: servers differ in the rest. `reasoning` and `reasoning_content` are never read.
#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Answer>,
    finish_reason: Option<String>,
}

#[derive(Deserialize, Default)]
struct Answer {
    content: Option<Content>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    Text {
        text: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize, Default)]
struct Usage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
}

pub(crate) fn read(json: &str) -> Result<ModelReply, ModelError> {
    let Completion { choices, usage } = serde_json::from_str(json).map_err(|_| {
        permanent("The model server's reply is not a chat completion. Check the model's `url`.")
    })?;
    let (answer, reason) =
        choices.into_iter().next().map(|c| (c.message, c.finish_reason)).unwrap_or_default();
    let Answer { content, refusal } = answer.unwrap_or_default();
    let finish = match reason.as_deref() {
        _ if refusal.is_some_and(|refusal| !refusal.is_empty()) => Finish::Refused,
        Some("content_filter") => Finish::Refused,
        Some("length") => Finish::Truncated,
        _ => Finish::Complete,
    };
    let mut text = match content {
        None => String::new(),
        Some(Content::Text(text)) => text,
        Some(Content::Parts(parts)) => parts
            .into_iter()
            .filter_map(|part| if let Part::Text { text } = part { Some(text) } else { None })
            .collect(),
    };
    text.drain(..text.len() - final_answer(&text).len());
    let usage = usage.unwrap_or_default();
    Ok(ModelReply {
        text,
        finish,
        input_tokens: usage.prompt_tokens.unwrap_or(0),
        output_tokens: usage.completion_tokens.unwrap_or(0),
    })
}

/// A server with no reasoning parser leaves the thoughts in the content, and the opening tag may have
/// been part of its prompt template. Either tag may also be a customer's text, quoted inside JSON.
fn final_answer(content: &str) -> &str {
    const CLOSE: &str = "</think>";
    let is_json = |text: &str| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    let content = content.trim_start();
    if !content.contains(CLOSE) {
        return if content.starts_with("<think>") { "" } else { content };
    }
    if is_json(content) {
        return content;
    }
    let mut tails = content.match_indices(CLOSE).filter_map(|(at, _)| content.get(at + CLOSE.len()..));
    tails
        .clone()
        .take(16)
        .find(|tail| is_json(tail))
        .or_else(|| tails.by_ref().last())
        .unwrap_or("")
        .trim_start()
}

#[cfg(test)]
mod tests {
    use super::final_answer;

    #[test]
    fn json_is_never_taken_from_reasoning() {
        for (content, answer) in [
            (r#"<think>{"a":1}</think> {"a":2}"#, r#"{"a":2}"#),
            (r#"{"a":1} or not</think>{"a":2}"#, r#"{"a":2}"#),
            (r#"<think>{"a":1}"#, ""),
            (r#"<think>{"a":1}</think>"#, ""),
            (r#"<think>they wrote </think>{"a":1}, odd</think>{"a":2}"#, r#"{"a":2}"#),
            (r#"{"quote":"</think> <think>"}"#, r#"{"quote":"</think> <think>"}"#),
            (r#"<think>hm</think>{"quote":"</think>"}"#, r#"{"quote":"</think>"}"#),
            ("Prose stays prose.", "Prose stays prose."),
        ] {
            assert_eq!(final_answer(content), answer, "{content}");
        }
    }
}
