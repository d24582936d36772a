//! Meta's error codes, which say more than the HTTP status that they come with.

use std::time::Duration;

use countersign_http::{Ending, Json, Service};
use serde_json::Value;

const TOO_FAST_FOR_ONE_RECIPIENT: i64 = 131056;

pub(crate) fn ending(error: &Value) -> Option<Ending> {
    match error.integer("/code")? {
        4 | 80007 | 130429 | TOO_FAST_FOR_ONE_RECIPIENT | 131057 => Some(Ending::NotNow),
        1 | 2 | 131000 | 131016 => Some(Ending::Unknown),
        0 | 10 | 190 | 200..=299 | 368 | 131031 | 131042 | 131048 => Some(Ending::Refused),
        100 | 131008 | 131009 | 131026 | 131047 | 131049 | 131050 | 132000..=132016 => Some(Ending::Refused),
        _ => None,
    }
}

pub(crate) fn pause(error: &Value) -> Option<Duration> {
    (error.integer("/code")? == TOO_FAST_FOR_ONE_RECIPIENT).then_some(Duration::from_secs(6))
}

pub(crate) fn explain(service: &Service, error: &Value) -> String {
    let Some(code) = error.integer("/code") else { return "WhatsApp gave no reason.".into() };
    let advice = match code {
        0 | 190 => " The access token is wrong or has expired: set a new `token`.",
        10 | 200..=299 => " The access token lacks a permission.",
        368 | 131031 | 131048 => " Meta has restricted the account: see WhatsApp Manager.",
        131042 => " The account needs a working payment method.",
        131047 => {
            " The recipient last wrote more than 24 hours ago, so only an approved template can reach them."
        }
        132000..=132016 => " Check the template's name, language and variables in WhatsApp Manager.",
        _ => "",
    };
    let said = ["/error_data/details", "/message", "/title"].into_iter().find_map(|field| error.text(field));
    let said = said.map(|said| format!(": {}", service.quote(said))).unwrap_or_default();
    format!("WhatsApp reported error {code}{said}.{advice}")
}
