//! Tells mail that no person wrote to us (RFC 3834), so that two machines never answer each other.

use mail_parser::Message;

use crate::inbox::media_type;

/// Billing systems and scanners mark their mail as generated too. So one that `may_be_document`,
/// with an attachment and no token of ours, counts only if it says that it is a reply or a list's.
pub fn is_automatic(mail: &Message, may_be_document: bool) -> bool {
    let header = |name: &str| {
        let found = mail.headers_raw().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim().to_ascii_lowercase())
    };
    let says =
        |name, words: &[&str]| header(name).is_some_and(|value| words.iter().any(|w| value.starts_with(w)));
    let from = mail.from().and_then(|from| from.first()?.address()).unwrap_or_default().to_ascii_lowercase();

    let is_bounce = says("Return-Path", &["<>"])
        || from.split('@').next() == Some("mailer-daemon")
        || header("X-Failed-Recipients").is_some()
        || mail.parts.first().is_some_and(|part| media_type(part) == "multipart/report");
    let is_reply = says("Auto-Submitted", &["auto-replied"])
        || says("Precedence", &["auto_reply"])
        || ["X-Autoreply", "X-Autorespond"].into_iter().any(|name| header(name).is_some());
    let is_list = header("List-Id").is_some() || says("Precedence", &["list"]);
    let is_generated = header("Auto-Submitted").is_some_and(|how| !how.starts_with("no"))
        || says("Precedence", &["bulk", "junk"])
        || header("List-Unsubscribe").is_some();
    let is_document = may_be_document && header("In-Reply-To").is_none();
    is_bounce || is_reply || is_list || is_generated && !is_document
}
