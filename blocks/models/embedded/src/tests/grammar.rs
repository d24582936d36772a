use countersign_blocks::QuoteHint;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::ApproximateTokEnv;
use llguidance::{Matcher, ParserFactory};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

fn matcher(schema: &Value, hints: &[(&str, &str)]) -> Matcher {
    let hint = |&(field, source): &(&str, &str)| QuoteHint { field: field.into(), source: source.into() };
    let lark = crate::grammar::lark(schema, &hints.iter().map(hint).collect::<Vec<_>>()).unwrap();
    let parsers = ParserFactory::new(&ApproximateTokEnv::single_byte_env(), Default::default(), &[]).unwrap();
    Matcher::new(Ok(parsers.create_parser(TopLevelGrammar::from_lark(lark)).unwrap()))
}

fn accepts(matcher: &Matcher, reply: &Value) -> bool {
    let mut matcher = matcher.deep_clone();
    let tokens: Vec<u32> = reply.to_string().bytes().map(u32::from).collect();
    matcher.try_consume_tokens(&tokens).unwrap() == tokens.len() && matcher.is_accepting().unwrap()
}

fn one_quote(max_length: usize) -> Value {
    let quote = json!({ "type": "string", "minLength": 1, "maxLength": max_length });
    json!({ "type": "object", "properties": { "quote": quote }, "required": ["quote"] })
}

#[test]
fn a_quote_is_a_run_of_whole_words() {
    let source = "It doesn't work.\r\nI paid 1,000.50 for \"Café\" in C:\\new, 你好";
    let matcher = matcher(&one_quote(20), &[("quote", source)]);
    for quote in ["It doesn't work", "work.\r\nI paid", "1,000.50", "\"Café\" in C:\\new", "好"] {
        assert!(accepts(&matcher, &json!({ "quote": quote })), "{quote}");
    }
    for quote in
        ["", " paid", "work.\r\n", "It does", "000.50", "It work", "it", "It doesn't work.\r\nI paid"]
    {
        assert!(!accepts(&matcher, &json!({ "quote": quote })), "{quote}");
    }
}

#[test]
fn hints_reach_through_lists_references_nulls_and_optional_properties() {
    let schema = json!({
        "$defs": {
            "day": { "type": "string", "format": "date" },
            "finding": {
                "properties": { "day": { "$ref": "#/$defs/day" }, "quote": { "type": ["string", "null"] } },
                "required": ["quote"],
            },
        },
        "properties": {
            "findings": { "type": "array", "maxItems": 2, "items": { "$ref": "#/$defs/finding" } },
            "score": { "type": "integer", "maximum": 10 },
        },
    });
    let matcher = matcher(&schema, &[("findings.*.quote", "red fox"), ("findings.*.quote", "old dog")]);
    for (reply, valid) in [
        (json!({}), true),
        (json!({ "score": 10 }), true),
        (json!({ "findings": [], "score": 1 }), true),
        (json!({ "findings": [{ "day": "3 March", "quote": "red fox" }, { "quote": "dog" }] }), true),
        (json!({ "findings": [{ "quote": null }] }), true),
        (json!({ "findings": [{ "quote": "red dog" }] }), false),
        (json!({ "findings": [{ "day": "3 March" }] }), false),
        (json!({ "findings": [{ "quote": null }, { "quote": null }, { "quote": null }] }), false),
        (json!({ "score": 11 }), false),
        (json!({ "extra": 1 }), false),
    ] {
        assert_eq!(accepts(&matcher, &reply), valid, "{reply}");
    }
}

#[test]
fn every_path_through_the_grammar_ends_in_a_true_quote() {
    let pieces =
        ["a", "bc", "é", "🙂", "7", " ", " ", "\n", "\t", "\"", "\\", "\\n", "\u{1}", "}", "/", "<|end|>"];
    let mut rng = StdRng::seed_from_u64(3);
    for length in (1..25).chain([3000]) {
        let source: String = (0..length).map(|_| *pieces.choose(&mut rng).unwrap()).chain([" z"]).collect();
        let longest = if length > 25 { 300 } else { rng.random_range(1..12) };
        let mut matcher = matcher(&one_quote(longest), &[("quote", &source)]);
        let mut reply = Vec::new();
        while !matcher.is_stopped() {
            let byte = matcher.compute_mask().unwrap().iter().choose(&mut rng).unwrap();
            matcher.consume_token(byte).unwrap();
            reply.push(byte as u8);
        }
        let reply: Value = serde_json::from_slice(&reply).unwrap();
        let quote = reply["quote"].as_str().unwrap();
        assert!(
            source.contains(quote) && (1..=longest).contains(&quote.chars().count()),
            "{quote:?} in {source:?}"
        );
    }
}
