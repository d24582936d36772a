use countersign_blocks::Tool;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;

/// Each line of `samples` marks what must be masked as `{KIND:text}`; the rest must stay.
fn check(known: &[&str], samples: &str) {
    let known: Vec<_> = known.iter().map(ToString::to_string).collect();
    let marks = patterns::compile(r"\{[A-Z_]+:|\}");
    let mut wrong = Vec::new();
    for sample in samples.lines().map(str::trim).filter(|line| !line.is_empty()) {
        for newline in ["\n", "\r\n"] {
            let expected = sample.replace('¶', newline);
            let mut text = marks.replace_all(&expected, "").into_owned();
            for Span { bytes, kind } in Masker::new(&known).find(&text).into_iter().rev() {
                text.insert(bytes.end, '}');
                text.insert_str(bytes.start, &format!("{{{}:", kind.name()));
            }
            if text != expected {
                wrong.push(text.replace(newline, "¶"));
            }
        }
    }
    wrong.dedup();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn names() {
    check(
        &[],
        "{PERSON:TEMPERANCE OKONKWO-ADJEI}¶Senior Data Engineer
        \u{feff}{PERSON:JOHN DOE}¶Software Developer
        Curriculum Vitae¶{PERSON:Rose Taylor}¶Nurse
        Please ask {PERSON:Ludwig van der Heijden} or {PERSON:María de los Ángeles Pérez} about it.
        The form came from {PERSON:J. R. Whitlock}, and {PERSON:Siobhán O'Brien}'s copy is late.
        Dr. {PERSON:Quenby} agreed. We paid {PERSON:Quenby} twice.
        hi, my name is {PERSON:tendai mushonga} and my card is gone
        please pay {PERSON:david hernandez} today
        Sehr geehrte Frau {PERSON:Özdemir}, die Erstellung von Animationen dauert noch.
        Buenos días, me llamo {PERSON:Iker Etxeberria} y quiero una factura.
        Bonjour, je m'appelle {PERSON:Jean-Luc Moreau} et je suis client.
        Kind regards,¶{PERSON:Oluwaseun}
        We invited {PERSON:Zorvath}, {PERSON:Emma} and {PERSON:Noah}.
        {PERSON:Ysolde}, could you sign? {PERSON:Brannoc} waved at {PERSON:Kevin}.
        It is {PERSON:Thandeka}'s desk, and {PERSON:Wiebeke van Dam} sits there.
        the card of {PERSON:ottla k brandt} is lost
        Name: {PERSON:Hope Stone}¶Role: Buyer
        姓名：{PERSON:王小明}
        Refund {PERSON:Rose King} at {EMAIL:rose.king@example.org}",
    );
}

#[test]
fn addresses() {
    check(
        &[],
        "Send it to {ADDRESS:221B Baker Street, London NW1 6XE} by Friday.
        {ADDRESS:1600 Maple Ave, Apt 4¶Springfield, IL 62704¶USA}¶Invoice 20931
        {ADDRESS:Goethestraße 12a¶80336 München}¶¶100234¶1500 EUR
        Wir wohnen jetzt hier: {ADDRESS:Am Markt 3, 24937 Flensburg}.
        Livraison au {ADDRESS:3 rue de la paix, 75002 Paris} avant lundi.
        Vivo en {ADDRESS:Calle de Alcalá 45, 28014 Madrid} desde enero.
        {ADDRESS:Keizersgracht 123¶1015 CJ Amsterdam¶Nederland}¶Work Experience
        {ADDRESS:14 Badgers Copse¶Camberley GU15 1HW}
        {ADDRESS:Lindenstr. 4}¶¶Betreff
        She lives on {ADDRESS:Dlouhá 12}.
        {ADDRESS:Unit 2050 Box 4190¶APO AP 96278}
        Write to {ADDRESS:PO Box 4410, Tulsa}.
        i live at {ADDRESS:12 elm street} now
        {ADDRESS:9 Mill Lane}¶Professional Experience¶2019 - 2021
        {ADDRESS:9 Mill Lane}, 250 EUR",
    );
}

#[test]
fn numbers_and_contact_details() {
    check(
        &[],
        "Mail {EMAIL:j.müller+x@example.co.uk}, or {EMAIL:kim[at]example.org}.
        Ring {PHONE:+44 (0)20 7946 0958}, {PHONE:(415) 555-0132 x12} or {PHONE:030 1234567}.
        You can get me on {PHONE:91 234 56 78}.
        Tel. {PHONE:612 345 678}¶{PHONE:06.12.34.56.78}
        Pay {IBAN:DE89 3704 0044 0532 0130 00} BIC COBADEFF or {IBAN:gb82west12345698765432} now.
        IBAN: {IBAN:DE89 3704 0044 0532 0130 01}
        {IBAN:DE89\u{a0}3704\u{a0}0044\u{a0}0532\u{a0}0130\u{a0}00}
        Use {CARD:4111 1111 1111 1111} 12/29 or {CARD:378282246310005}.
        {ID:078-05-1120}, {ID:AB 12 34 56 C}, {ID:12345678Z}, {ID:X1234567L}
        {ID:2 55 08 14 168 025 38} and {ID:86095742719}
        Passport number: {ID:C01X00T478}
        From {IP:192.0.2.44}:8080 and {IP:2001:db8::8a2e:370:7334}.
        Born on {BIRTH_DATE:3rd of March 1984}, hired on 5 May 2010.
        DOB: {BIRTH_DATE:03/07/1984}¶Start: 01/02/2020
        Date of birth: {BIRTH_DATE:July 4, 1990}
        Geburtsdatum: {BIRTH_DATE:12.03.1975} in Bonn",
    );
}

#[test]
fn what_a_model_needs_stays() {
    check(
        &[],
        "Invoice 4111111111111111 of 2026-03-01, due 31.03.2026, total 1 234 567,89 EUR.
        Order 030-123-4567 has article 4006381333931 at $1,299.00, or 0.125 each.
        USt-IdNr.: DE123456789, code DE89370400440532013001
        Call me on 12.03.2026 about the 1 250 000 EUR.
        Lead Engineer, 01/2019 - 03/2021, B.Sc. in Computer Science
        It comes to 1 250 000, or to 123 456 789 EUR.
        Skills: Python, Julia, Fortran, Ruby, Apache Kafka, Machine Learning, MS Office, std::vec
        We run version 1.2.3.4 since 10:30:15 and it is 3 times the way it was.
        Will you mark the bill as paid in May? CAN I SPEAK TO SOMEONE?
        The supplier is Harlow Finch Ltd in Florence.",
    );
}

#[test]
fn known_details_in_any_case_order_and_spacing() {
    check(
        &["Will Grünwald", "+49 171 2345678", "Old Forge 7, Nettlecombe", "K-88213", "李雷", "", "-"],
        "{PERSON:GRUNWALD}, {PERSON:WILL} will come, says {PERSON:will gruenwald}.
        see example.org/{PERSON:willgrunwald} or try {PHONE:01712345678}
        {ADDRESS:old forge 7} is in {ADDRESS:NETTLECOMBE}, an old place. Member {ID:k 88213}.
        请联系{PERSON:李雷}先生",
    );
}

#[test]
fn placeholders_are_stable_and_restored_in_one_pass() {
    let mut redaction = PiiRedact.begin(&[]);
    assert_eq!(redaction.mask("Ask Anna Kowalski."), "Ask [PERSON_1].");
    let text = "ANNA KOWALSKI is not [PERSON_1], says Anna Kowalski.";
    let masked = redaction.mask(text);
    assert_eq!(masked, "[PERSON_1.2] is not [TEXT_1], says [PERSON_1].");
    assert_eq!(redaction.restore(&masked), text);
    assert_eq!(redaction.restore("[PERSON_9]"), "[PERSON_9]");
}

#[test]
fn a_text_of_several_pieces_is_masked_throughout() {
    let line = "Zoë wrote from zoe@example.org about the long and very ordinary matter of the café.\n";
    let count = 2 * PIECE_BYTES / line.len() + 9;
    let masked = "[PERSON_1] wrote from [EMAIL_1] about the long and very ordinary matter of the café.\n";
    assert!(PiiRedact.begin(&[]).mask(&line.repeat(count)) == masked.repeat(count));
}

#[tokio::test]
async fn the_tools_output_fits_its_manifest() {
    let input = json!({"text": "🙂 für zyx", "known": ["Zyx"]});
    let tool = tool().unwrap();
    let output = tool.run("redact", &input, &[]).await.unwrap();
    tool.manifest().operations["redact"].output.check(&output).unwrap();
    assert_eq!(
        output,
        json!({"text": "🙂 für [PERSON_1]", "spans": [{"start": 6, "end": 9, "type": "PERSON"}]})
    );
}

fn texts() -> impl Strategy<Value = String> {
    let pieces = "Anna Kowalski|ANNA|Mr.|van|J.|[PERSON_1]|[TEXT_1]|[PERSON_1.2]|[|]|PERSON_1|a@b.de|12|Elm Street|rue|\
        Apt. 4|80336 München|SW1A 1AA|, CA 94043|born|3 May 1990|tel|+49 30 123456|4111 1111 1111 1111|::1|李雷|e\u{301}|\
        corner of|and|address:|APO AE|DE89370400440532013000|ssn|(|my name is";
    let piece = prop_oneof![6 => prop::sample::select(pieces.split('|').collect::<Vec<_>>()).prop_map(String::from), 1 => ".{0,4}"];
    let gap = prop::sample::select(vec!["", " ", " ", ", ", "\n", "-"]);
    prop::collection::vec((piece, gap), 0..14)
        .prop_map(|parts| parts.into_iter().map(|(piece, gap)| piece + gap).collect())
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn masking_is_reversible_and_repeatable(texts in [texts(), texts()], known in texts()) {
        let known = [known];
        let (mut redaction, mut again) = (PiiRedact.begin(&known), PiiRedact.begin(&known));
        let masked = texts.each_ref().map(|text| redaction.mask(text));
        for (text, masked) in texts.iter().zip(&masked) {
            prop_assert_eq!(&redaction.restore(masked), text);
            prop_assert_eq!(&again.mask(text), masked);
            let words: Vec<_> = masked.split_inclusive(' ').collect();
            for quote in words.windows(3) {
                prop_assert!(text.contains(&redaction.restore(&quote.concat())));
            }
        }
    }

    #[test]
    fn spans_are_the_code_points_that_were_replaced(text in texts(), known in texts()) {
        let output = redact(&text, &[known]);
        let characters: Vec<_> = text.chars().collect();
        let (mut kept, mut done) = (Vec::<String>::new(), 0);
        for span in output["spans"].as_array().unwrap() {
            let [start, end] = ["start", "end"].map(|key| span[key].as_u64().unwrap() as usize);
            prop_assert!(done <= start && start < end);
            kept.push(characters[done..start].iter().collect());
            done = end;
        }
        kept.push(characters[done..].iter().collect());
        prop_assert_eq!(placeholders::FORM.split(output["text"].as_str().unwrap()).collect::<Vec<_>>(), kept);
    }
}
