//! A CV without what shows who wrote it. Unlike masking, this cannot be undone.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::{Kind, Masker};

const NAME: &str = "(name)";
const REMOVED: &str = "(removed)";
/// A name further down is as likely a referee's or a tutor's.
const HEAD_BYTES: usize = 120;

/// Each pattern's matches become its replacement, in this order.
const RULES: [(&str, &str); 10] = [
    // Most links and handles hold a name.
    (
        r"(?:https?://|\bwww\.|\b[\w.-]+\.(?-i:com|org|net|io|me|dev|co|uk|de|fr|es|nl)/|\B@)(?:\(\w+\)|[^\s()])*(?:\(\w+\)|[^\s.,;()])",
        REMOVED,
    ),
    (r"[[:graph:]]*(?:[0-9a-z][._-]?\(name\)|\(name\)[._-]?[0-9a-z])[[:graph:]]*", REMOVED),
    // A title goes without a trace, so having one shows nothing.
    (
        r"\b(?:mrs?|miss|mx|herrn?|frau|mme|mlle|monsieur|madame|señora?|sra)\b\.? ?|\b(?:ms|m|sr|dhr|mevr)\b\.? (\(name\))",
        "$1",
    ),
    (
        r"(\b(?:gender|sex|geschlecht|sexe|sexo|geslacht|pronouns|marital status|familienstand|estado civil|nationality|staatsangehörigkeit|nationalité|nacionalidad|religion)\s?[:\t]\s*|性[别別][:：\t]?\s*)(?:\(removed\)|[^\s|,;]+)",
        "$1(removed)",
    ),
    (
        r"(\b(?:age|aged|born(?: in| on)?|birth|dob|alter|geboren|geburtsjahr|jahrgang|âge|née? en|edad|nacid[oa] en|leeftijd)\b[\s:]*|(?:年[龄齢]|生年月日|出生(?:日期|年月)?)[\s:：]*)[0-9][0-9/.年月日 -]*[0-9日月]",
        "$1(removed)",
    ),
    (
        r"\b[0-9]{2}(\s(?:years? old|years of age|jahre alt|jaar oud|años de edad)\b)|[0-9]{2}\s?([歳岁])",
        "(removed)$1$2",
    ),
    // "13-jährige Erfahrung" is evidence, and no age.
    (r"\b[0-9]{2}-year-old\b|\b[0-9]{2}-jährig\w*(\s+\w*(?:erfahrung|tätigkeit|praxis|laufbahn))?", ""),
    (
        r"\b(?:(?:fe)?male|(?:wo)?m[ae]n|non-?binary|(?:un)?married|divorced|widowed|husband|wife|father|[mp]aternity|männlich|weiblich|verheiratet|ledig|geschieden|homme|femme|masculino?|féminin|mariée?|hombre|mujer|femenino|casad[oa]|mother(?: tongue)?)\b|男性|女性|[已未既]婚",
        "",
    ),
    (r"\b(?:he/him|she/her|they/them|s?he)\b", "they"),
    (r"\b(?:him|his|hers?)(self)?\b", ""),
];

#[allow(clippy::expect_used, reason = "the patterns are constants, and every test of `blind` uses them")]
static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    RULES.iter().map(|(pattern, _)| Regex::new(&format!("(?i){pattern}")).expect("a valid pattern")).collect()
});

/// For the rules without a fixed replacement.
fn rewritten(found: &Captures<'_>) -> String {
    let words = found.get_match().as_str();
    let lower = words.to_lowercase();
    match lower.as_str() {
        "him" | "his" | "her" | "hers" => "their",
        "himself" | "herself" => "themself",
        _ if found.get(1).is_some() || lower == "mother tongue" || words == "MAN" => words,
        _ => REMOVED,
    }
    .to_owned()
}

/// Placeholders have no numbers, which would show how often and in how many ways a name is written.
pub fn blind(text: &str, known: &[String]) -> Value {
    let (mut blinded, mut done) = (String::with_capacity(text.len()), 0);
    let (mut name, mut emails) = (None, Vec::new());
    for span in Masker::new(&with_either_order(known)).find(text) {
        let words = text.get(span.bytes.clone()).unwrap_or_default();
        let (before, after) = (text.get(..span.bytes.start), text.get(span.bytes.end..));
        let in_list = before.is_some_and(|text| text.ends_with(", ") || text.ends_with('、'))
            || after.is_some_and(|text| text.starts_with([',', '、']));
        match span.kind {
            // In a list, a lone name that is not the candidate's is a skill: Maya, Ruby, Julia.
            Kind::Person
                if in_list && span.bytes.start >= HEAD_BYTES && is_someone_else(words, known, name) =>
            {
                continue;
            }
            Kind::Person if span.bytes.start < HEAD_BYTES && is_full_name(words) => {
                name = name.or(Some(words))
            }
            Kind::Email if emails.len() < 20 && !emails.contains(&words.to_lowercase()) => {
                emails.push(words.to_lowercase())
            }
            _ => {}
        }
        blinded.push_str(text.get(done..span.bytes.start).unwrap_or_default());
        blinded.push_str(if span.kind == Kind::Person { NAME } else { REMOVED });
        done = span.bytes.end;
    }
    blinded.push_str(text.get(done..).unwrap_or_default());
    if let Some(handles) = handles(known.iter().map(String::as_str).chain(name)) {
        blinded = handles.replace_all(&blinded, REMOVED).into_owned();
    }
    for (pattern, (_, replacement)) in COMPILED.iter().zip(RULES) {
        blinded = match replacement {
            "" => pattern.replace_all(&blinded, rewritten),
            replacement => pattern.replace_all(&blinded, replacement),
        }
        .into_owned();
    }
    json!({ "text": blinded, "name": name.unwrap_or_default(), "emails": emails })
}

fn is_someone_else(word: &str, known: &[String], head: Option<&str>) -> bool {
    let mut own = known.iter().map(String::as_str).chain(head).peekable();
    let folded = |text: &str| {
        let mut folded = String::new();
        crate::lexicon::fold(text, |c| folded.push(c));
        folded
    };
    word.chars().all(|c| c.is_ascii_alphabetic())
        && own.peek().is_some()
        && own.all(|name| !folded(name).contains(&folded(word)))
}

/// A Chinese name has no space to show where its family name is, and templates put that last.
fn with_either_order(known: &[String]) -> Vec<String> {
    let unspaced = known.iter().filter(|name| name.chars().all(crate::words::is_ideograph));
    let turned = unspaced.filter_map(|name| {
        let mut letters = name.chars();
        let family = letters.next()?;
        Some(format!("{}{family}", letters.as_str()))
    });
    known.iter().cloned().chain(turned).collect()
}

fn is_full_name(words: &str) -> bool {
    // Four signs on a first line are more often a heading.
    let is_cjk = words.chars().all(crate::words::is_ideograph) && words.chars().count() < 4;
    words.chars().count() <= 100 && !words.contains(['/', '\n', '\t']) && (is_cjk || words.contains(' '))
}

/// "klee" and "klee71", of Kim Lee.
fn handles<'a>(names: impl Iterator<Item = &'a str>) -> Option<Regex> {
    let handles = names.take(10).filter_map(|name| {
        let (first, last) = (name.chars().next()?, name.rsplit_once(' ')?.1);
        (last.len() > 2).then(|| regex::escape(&format!("{first}{last}").to_lowercase()))
    });
    let handles = handles.reduce(|all, one| format!("{all}|{one}"))?;
    Regex::new(&format!(r"(?-u:\b)(?:{handles})[0-9]*(?-u:\b)")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(text: &str, name: &str) -> String {
        blind(text, &[name.to_owned()])["text"].as_str().unwrap().to_owned()
    }

    #[test]
    fn changing_only_the_name_changes_nothing() {
        let cv =
            "{N}\n{e}@example.org | github.com/{e}\n\nLed twelve pickers. References for {N}, on request.";
        let names = [
            "Margaret Okonkwo",
            "Jan van der Berg",
            "Mohammed Al-Farsi",
            "Zoë O'Neill",
            "Nguyễn Thị Mai",
            "王小明",
        ];
        for name in names {
            let handle = name.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "") + "7";
            assert_eq!(
                seen(&cv.replace("{N}", name).replace("{e}", &handle), name),
                "(name)\n(removed) | (removed)\n\nLed twelve pickers. References for (name), on request."
            );
        }
    }

    #[test]
    fn age_and_gender_go_and_evidence_stays() {
        for (text, expected) in [
            (
                "Age: 58 | Gender: F | Born in 1971.",
                "Age: (removed) | Gender: (removed) | Born in (removed).",
            ),
            (
                "Ms Lee, a 55-year-old woman, says she is 55 years old.",
                "(name), a (removed) (removed), says they is (removed) years old.",
            ),
            (
                "Ein 40-jähriger mit 13-jähriger Berufserfahrung",
                "Ein (removed) mit 13-jähriger Berufserfahrung",
            ),
            ("性别：男 年龄：35 曾带领十人团队", "性别：(removed) 年龄：(removed) 曾带领十人团队"),
            ("Ask him, or klee71 at https://example.org/x.", "Ask their, or (removed) at (removed)."),
        ] {
            assert_eq!(seen(text, "Kim Lee"), expected);
        }
        let evidence = "Uses MS Excel, Node.js/React and CI/CD. 10 years in stores. Mother tongue: French. Sr. developer.";
        assert_eq!(seen(evidence, "Kim Lee"), evidence);
        assert_eq!(seen("1999\n说明\n小明王", "王小明"), "1999\n说明\n(name)");
        let listed = format!("{evidence} {evidence} Blender, Maya, Flash. Lee, K. (2020).");
        assert!(seen(&listed, "Kim Lee").ends_with("Blender, Maya, Flash. (name), K. (2020)."));
    }

    #[test]
    fn it_says_whose_name_heads_the_text() {
        let found = blind("Resume: Anna Kowalski\nANNA@example.org\n\nTutor: John Smith", &[]);
        assert_eq!(
            (&found["name"], &found["emails"]),
            (&json!("Anna Kowalski"), &json!(["anna@example.org"]))
        );
        assert_eq!(blind(&format!("{}\nTutor: John Smith", "skills ".repeat(30)), &[])["name"], "");
    }
}
