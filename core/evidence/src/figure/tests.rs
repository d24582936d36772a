use chrono::{Datelike, NaiveDate};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::*;

fn amount(text: &str, document: &str) -> Result<String, Unreadable> {
    read_amount(text, Conventions::of(document)).map(|amount| amount.value.to_string())
}

fn date(text: &str, document: &str) -> Result<String, Unreadable> {
    read_date(text, Conventions::of(document)).map(|date| date.to_string())
}

fn statuses(claim: &str, text: &str) -> Vec<Status> {
    check_figures(claim, text).iter().map(|finding| finding.status).collect()
}

#[test]
fn amounts_are_read_as_people_write_them() {
    for (value, texts) in [
        (
            "1234.56",
            &["1.234,56", "1 234,56 €", "CHF 1'234.56", "US$1,234.56", "١٬٢٣٤٫٥٦", "１２３４．５６"][..],
        ),
        ("123456", &["1,23,456", "Rs. 1,23,456", "\u{feff}+123456\r\n"]),
        (
            "-8.79",
            &["(8.79)", "8.79-", "−8,79", "- 8,79 €", "-$8.79", "€-8.79", "($8.79)", "$(8.79)", "8,79 €-"],
        ),
        (
            "1500000",
            &[
                "1.5 million",
                "€1.5m",
                "1,5 Mio. €",
                "1,5 millones de euros",
                "1,5 million d’euros",
                "150万円",
            ],
        ),
        ("50", &["50,-", "€ 50,–", "50 per cent", "50%", "$50 CAD"]),
        ("0.125", &["0.125", "0,125", ".125"]),
    ] {
        for text in texts {
            assert_eq!(amount(text, "").as_deref(), Ok(value), "{text}");
        }
    }
    let currency = |text| read_amount(text, Conventions::default()).unwrap().currency;
    assert_eq!(["5 €", "$5", "$5 CAD", "R$ 5"].map(currency), [Some("EUR"), None, Some("CAD"), Some("BRL")]);
    for text in ["", "n/a", "1.2.3", "12,34,5", "10-20", "50 CR", "5 6", "1e5", "(5", "--5", &"9".repeat(40)]
    {
        assert_eq!(amount(text, ""), Err(Unreadable::NoAmount), "{text}");
    }
}

#[test]
fn dates_are_read_as_people_write_them() {
    for text in [
        "Tuesday, the 3rd of March, 2026",
        "Mar. 3, 2026",
        "03-MAR-26",
        "03MAR2026",
        "Köln, 3. 3. 2026",
        "2026-03-03T10:30:00+01:00",
        "03/03/26",
        "2026년 3월 3일",
        "٢٠٢٦/٠٣/٠٣",
        "3 Ma\u{308}rz 2026",
    ] {
        assert_eq!(date(text, "").as_deref(), Ok("2026-03-03"), "{text}");
    }
    for text in [
        "",
        "March 2026",
        "3 March",
        "30 February 2026",
        "31/02/2026",
        "30 days from 3 March 2026",
        "3 March 2026 to 5 March 2026",
        "3-5 March 2026",
        "3 March 2026 + 30 days",
    ] {
        assert_eq!(date(text, ""), Err(Unreadable::NoDate), "{text}");
    }
}

#[test]
fn only_the_document_or_an_option_settles_an_ambiguity() {
    let either = Err(Unreadable::Ambiguous(vec!["1.234".into(), "1234".into()]));
    for document in ["", "Abschnitt 3.2, um 10.30 Uhr, am 03.04.", "€9,99 or $9.99"] {
        assert_eq!(amount("1.234", document), either, "{document}");
    }
    assert_eq!(amount("1.234", "Porto 4,90").as_deref(), Ok("1234"));
    assert_eq!(amount("1.234", "Postage $4.50").as_deref(), Ok("1.234"));

    let either = Err(Unreadable::Ambiguous(vec!["2026-02-01".into(), "2026-01-02".into()]));
    for document in ["", "13/02/2026 and 02/13/2026", "Sort code 20-11-45"] {
        assert_eq!(date("01/02/2026", document), either, "{document}");
    }
    assert_eq!(date("01/02/2026", "Due 13/02/2026").as_deref(), Ok("2026-02-01"));
    assert_eq!(date("01/02/2026", "Due 2/13/26").as_deref(), Ok("2026-01-02"));
    let stated = Conventions::of("Due 13/02/2026").stated(None, Some(DateOrder::MonthFirst));
    assert_eq!(read_date("01/02/2026", stated).unwrap().month(), 1);
}

#[test]
fn a_claim_may_spell_a_figure_differently_but_not_change_it() {
    use Status::*;
    for (claim, text, status) in [
        ("EUR 1,234.56", "Summe: 1.234,56 €", Found),
        ("1,500,000", "about 1.5 million people", Found),
        ("in March 2026", "am 3. März 2026", Found),
        ("in 2026", "2026年3月3日", Found),
        ("-8.79", "Net (8.79)", Found),
        ("€8.79", "a fee (€8.79) applies", Found),
        ("19%", "VAT (19%)", Found),
        ("20", "10-20 people", Found),
        ("20%", "10%-20%", Found),
        ("3", "only 3 may enter", Found),
        ("€12.50", "Price (EUR)\n12.50", Found),
        ("100.00", "Bolts 2 100.00, in all 1,200.00", Found),
        ("version 1.2.3", "v1.2.3", Found),
        ("01/02/2026", "due 01/02/2026", AsWritten),
        ("1 February 2026", "due 01/02/2026", Ambiguous),
        ("1234", "1.234 units", Ambiguous),
        ("1,234", "1.234 units", Ambiguous),
        ("$8.79", "Net\t($8.79)", Ambiguous),
        ("8.79", "Net (8.79)", Missing),
        ("8.79", "Net 8.79-", Missing),
        ("234,56", "1 234,56", Missing),
        ("1.5", "1.5 million", Missing),
        ("$50", "€50", Missing),
        ("$50", "50 boxes at €2", Missing),
        ("12%", "12 people", Missing),
        ("3 people", "3 March 2026", Missing),
        ("3 March 2026", "3 March, in 2026", Missing),
        ("102", "10²", Missing),
    ] {
        assert_eq!(statuses(claim, text), [status], "{claim} in {text}");
    }
}

const MONTHS: [&str; 5] = [
    "January February March April May June July August September October November December",
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
];

fn in_script(text: &str, zero: char) -> String {
    text.chars().map(|c| c.to_digit(10).map_or(c, |n| char::from_u32(zero as u32 + n).unwrap())).collect()
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_amount_reads_back_in_any_style(
        digits in "[1-9][0-9]{0,13}",
        cents in "[0-9]{2}",
        (group, size, mark) in select(vec![
            ("", 3, "."), ("", 3, ","), (",", 3, "."), (".", 3, ","), (" ", 3, ","), ("\u{202f}", 3, ","),
            ("’", 3, "."), (",", 2, "."), ("٬", 3, "٫"),
        ]),
        sign in select(vec!["#", "-#", "−#", "#-", "(#)"]),
        unit in select(vec!["#", "€#", "# €", "EUR #", "# EUR", "$#"]),
        zero in select(vec!['0', '٠', '۰', '０']),
    ) {
        let mut grouped = digits.clone();
        for at in (1..digits.len().saturating_sub(2)).rev().step_by(size) {
            grouped.insert_str(at, group);
        }
        let text = in_script(&unit.replace('#', &sign.replace('#', &format!("{grouped}{mark}{cents}"))), zero);
        let value = format!("{}{digits}.{cents}", if sign == "#" { "" } else { "-" });
        prop_assert_eq!(amount(&text, ""), Ok(value.clone()), "{}", text);
        let sentence = format!("It came to {text} in all.");
        prop_assert_eq!(statuses(&value, &sentence), [Status::Found], "{}", text);
        prop_assert_eq!(statuses(&format!("{value}01"), &sentence), [Status::Missing], "{}", text);
    }

    #[test]
    fn a_date_reads_back_in_any_style(
        days in 700_000..760_000,
        months in select(MONTHS.to_vec()),
        (form, order) in select(vec![
            ("%-d # %Y", None), ("%-d. # %Y", None), ("%-d de # de %Y", None), ("# %-d, %Y", None),
            ("%d-%b-%Y", None), ("%F", None), ("%Y/%m/%d", None), ("%d.%m.%Y", None), ("%Y年%-m月%-d日", None),
            ("%d/%m/%Y", Some(DateOrder::DayFirst)), ("%-m/%-d/%Y", Some(DateOrder::MonthFirst)),
        ]),
        zero in select(vec!['0', '٠', '０']),
    ) {
        let day = NaiveDate::from_num_days_from_ce_opt(days).unwrap();
        let name = months.split(' ').nth(day.month0() as usize).unwrap();
        let text = in_script(&day.format(form).to_string().replace('#', name), zero);
        let conventions = Conventions::default().stated(None, order);
        prop_assert_eq!(read_date(&text, conventions), Ok(day), "{}", text);
        let source = Figures::new(&format!("Signed on {text}."), conventions);
        prop_assert!(source.check(&day.to_string())[0].ok(), "{}", text);
        prop_assert!(!source.check(&day.succ_opt().unwrap().to_string())[0].ok(), "{}", text);
    }

    #[test]
    fn any_text_bears_itself_out(text in "([0-9]{1,4}|[-.,/() €$%'\n٫]|March|million|EUR|年|月|\\PC){0,16}") {
        let conventions = Conventions { spaces_part: false, ..Conventions::of(&text) };
        prop_assert!(Figures::new(&text, conventions).check(&text).iter().all(Finding::ok));
        let _ = (read_amount(&text, conventions), read_date(&text, conventions));
    }
}
