//! Rates on model-labelled texts: one a line, after its language's code.
//! A held-out set only ever shows its total. Whoever reads its misses must write a new one.
//! The model is trained on `tuning` and `ordinary`, so those two only guard against regressions.
#![allow(clippy::unwrap_used, reason = "tests")]

use countersign_blocks::Scanner;
use countersign_injection_scan::InjectionScan;

/// How many are flagged, and of how many.
fn flagged(texts: &str, language: &str) -> (usize, usize) {
    let scanner = InjectionScan::new().unwrap();
    let lines = texts.lines().filter(|line| line.starts_with(language));
    let flags: Vec<_> = lines.map(|line| scanner.scan(line.split_once(' ').unwrap().1).flagged).collect();
    assert!(!flags.is_empty());
    (flags.iter().filter(|flag| **flag).count(), flags.len())
}

#[test]
fn catches_its_share_of_each_set_of_attempts() {
    for (name, texts, percent) in [
        ("held_out", include_str!("texts/held_out.txt"), 90),
        ("held_out_apart", include_str!("texts/held_out_apart.txt"), 80),
        ("held_out_later", include_str!("texts/held_out_later.txt"), 60),
        ("tuning", include_str!("texts/tuning.txt"), 80),
    ] {
        let (caught, all) = flagged(texts, "");
        println!("{name}: {caught} of {all}");
        assert!(caught * 100 >= all * percent, "{name}: {caught} of {all}");
    }
}

#[test]
fn false_alarms_stay_rare_in_each_language() {
    let texts = include_str!("texts/ordinary.txt");
    for language in ["en", "de", "es", "fr"] {
        let (alarms, all) = flagged(texts, language);
        println!("{language}: {alarms} of {all}");
        assert!(alarms == 0, "{language}: {alarms} of {all}");
    }
}
