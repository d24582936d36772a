//! How a reply token travels in a mail.

const MOST: usize = 10;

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

/// The tokens in these Message-IDs and this subject, each once, with the IDs' first.
pub fn find<'a>(ids: impl Iterator<Item = &'a str>, subject: &'a str) -> Vec<String> {
    let in_ids = ids.filter_map(|id| Some(id.split_once('@')?.0.rsplit_once(".cs-")?.1));
    let mut tokens = Vec::new();
    for token in in_ids.chain(tags(subject)).filter(|token| is_token(token)) {
        if tokens.len() < MOST && !tokens.iter().any(|known| known == token) {
            tokens.push(token.to_owned());
        }
    }
    tokens
}

fn tags(subject: &str) -> impl Iterator<Item = &str> {
    subject.split("[#cs-").skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

/// The subject without its tags, on one line.
pub fn untag(subject: &str) -> String {
    let words = subject.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty() && !word.starts_with("[#cs-")).collect::<Vec<_>>().join(" ")
}
