//! How a reply token travels in a mail.

pub fn is_token(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

pub fn message_id(unique: &str, token: &str, domain: &str) -> String {
    format!("<{unique}.cs-{token}@{domain}>")
}

pub fn tag(subject: &str, token: &str) -> String {
    let tag = format!("[#cs-{token}]");
    if subject.contains(&tag) { subject.to_owned() } else { format!("{subject} {tag}") }
}
