use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};

use super::*;

fn find<'a>(source: &'a str, quote: &str) -> Result<&'a str, Miss> {
    Source::new(source).find(quote).map(|range| &source[range])
}

#[test]
fn spacing_hyphenation_case_and_quote_marks_may_differ() {
    for (passage, quote) in [
        ("bin  was\r\n\u{a0}missed", "Bin was missed"),
        ("col-\r\n  lection day", "collection day"),
        ("col\u{ad}lection day", "collection day"),
        ("well-known e-mail", "well known email"),
        ("it’s “broken” – again", "\"it's 'broken' - again\""),
        ("ﬁnal oﬀer", "final offer"),
        ("Straße im Cafe\u{301}", "STRASSE IM CAFÉ"),
        ("too loud , really !", "too loud, really!"),
        ("too loud", "...too loud."),
        ("balance 8.79-", "Balance 8.79-"),
        ("-€50 or (8.79)", "−€50 or (8.79)"),
        ("Bolts\t2\t100.00", "Bolts 2 100.00"),
        ("−5 to 10–20", "-5 to 10-20"),
    ] {
        assert_eq!(find(&format!("Größe: {passage} etc"), quote), Ok(passage), "{quote}");
    }
    assert_eq!(find("昨日ゴミが回収されませんでした。", "ゴミが回収"), Ok("ゴミが回収"));
    assert_eq!(find("Il manque l’eau chaude", "eau chaude"), Ok("eau chaude"));
    assert_eq!(Source::new("illegal, not legal").find("legal"), Ok(13..18));
}

#[test]
fn words_and_numbers_may_not() {
    for (source, quote) in [
        ("the bin was not emptied", "bin was emptied"),
        ("the bin was not emptied", "bin ... emptied"),
        ("it is illegal parking", "legal parking"),
        ("a non-refundable fee", "refundable fee"),
        ("the tenant can't pay", "the tenant can"),
        ("we'll see tomorrow", "well see"),
        ("it is now here", "is nowhere"),
        ("it is nowhere", "now here"),
        ("I owe 1,500 euros", "500 euros"),
        ("I owe 1,500 euros", "owe 1"),
        ("I owe 1.50 euros", "150 euros"),
        ("balance -50 euros", "50 euros"),
        ("balance 8.79- today", "balance 8.79"),
        ("balance 8.79 today", "balance 8.79- today"),
        ("balance -€50 today", "balance €50"),
        ("balance €50 today", "balance -€50"),
        ("balance (8.79) today", "8.79"),
        ("total 1 234,56 €", "234,56 €"),
        ("total 1 234,56 €", "total 1"),
        ("total 1.234,56", "total 1,234.56"),
        ("a rate of .75 percent", "75 percent"),
        ("المبلغ ١٢٫٥٠", "٥٠"),
        ("残高は-500円です", "500円です"),
        ("rooms 10-20", "rooms 1020"),
        ("about 10² metres", "102 metres"),
        ("sehr schön hier", "sehr schon"),
        ("un café noir", "un cafe"),
    ] {
        assert_eq!(find(source, quote), Err(Miss::Absent), "{quote}");
    }
}

#[test]
fn a_trivial_quote_fails_unless_it_is_the_whole_source() {
    for quote in ["", " ", ".", "\u{200b}", "\"\"", "a", "The", "is in the", "I have"] {
        assert_eq!(find("I have a bin. It is in the road.", quote), Err(Miss::Trivial), "{quote}");
    }
    assert_eq!(find("I have a bin.", "bin"), Ok("bin"));
    assert_eq!(find(" Hi! ", "hi"), Ok("Hi"));
    assert_eq!(find(" ?? ", "??"), Ok("??"));
    assert_eq!(find("??", ""), Err(Miss::Trivial));
}

#[test]
fn repetitive_text_neither_hides_a_quote_nor_stalls_the_search() {
    assert_eq!(find(&("cart ".repeat(5_000) + "art"), "art"), Ok("art"));
    assert_eq!(find(&"aaa ".repeat(50_000), &("aaa ".repeat(20_000) + "aaaaaa")), Err(Miss::Absent));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_run_of_words_is_found_until_one_changes(
        words in prop::collection::vec("z[a-yäéñж]{3,7}", 1..20),
        ends in any::<[Index; 3]>(),
        space in "( |\n|\r\n|\t|\u{a0}| \"){1,3}",
    ) {
        let source = words.join(&space);
        let rest = &words[ends[0].index(words.len())..];
        let mut run = rest[..=ends[1].index(rest.len())].to_vec();
        let passage = run.join(&space);
        prop_assert_eq!(find(&source, &run.join(" ").to_uppercase()), Ok(passage.as_str()));
        ends[2].get_mut(&mut run).remove(0);
        prop_assert!(find(&source, &run.join(" ")).is_err());
    }

    #[test]
    fn any_range_lies_on_characters_of_the_source(source in any::<String>(), skip in 0..8usize, take in 0..20usize) {
        let quote: String = source.chars().skip(skip).take(take).collect();
        if let Ok(range) = Source::new(&source).find(&quote) {
            prop_assert!(source.get(range).is_some());
        }
    }
}
