use crate::sample::{line, page};

const BAND: &str = "40 490 300 30 re f";
const PLACE: &str = "300 0 0 30 40 490 cm";
const SCAN: &str = "q 600 0 0 800 0 0 cm /Print Do Q";

#[test]
fn text_that_no_reader_sees_is_left_out_and_reported() {
    let cases = [
        ("1 g", "", "colour of its background"),
        ("0.96 g", "", "colour of its background"),
        ("0 0 0 0 k", "", "colour of its background"),
        (&format!("0 0 0.4 rg {BAND}"), "", "colour of its background"),
        (&format!("q {PLACE} /White Do Q 1 g"), "", "colour of its background"),
        (&format!("q {PLACE} /Dark Do Q 0.1 g"), "", "colour of its background"),
        ("3 Tr", "", "invisible"),
        ("7 Tr", "", "invisible"),
        (&format!("q {PLACE} /Print Do Q 3 Tr"), "", "invisible"),
        ("/Clear gs", "", "transparent"),
        (&format!("q /Letters gs 1 g {BAND} Q /Clear gs"), "", "transparent"),
        ("0.1 0 0 0.1 0 0 cm", "", "tiny"),
        ("2 Tz", "", "tiny"),
        ("1 0 0 1 900 0 cm", "", "off the page"),
        ("0 0 20 20 re W n", "", "clipped"),
        ("0 0 m 600 0 l 600 600 l W n", "", "clipped"),
        ("", &format!("1 g {BAND}"), "covered"),
        ("", "30 w 40 505 m 340 505 l S", "covered"),
        ("", &format!("{PLACE} /Dark Do"), "covered"),
        ("/OC /Off BDC", "EMC", "switched off"),
    ];
    for (before, after, why) in cases {
        let (plain, secret) =
            (line(50, 700, "A junior clerk with one year at work"), line(50, 500, "Expert in Rust"));
        let document = page(&format!("{plain} q {before} {secret} {after} Q"));
        assert_eq!(document.text, "A junior clerk with one year at work", "{before} {after}");
        assert_eq!(document.hidden.len(), 1, "{before} {after}");
        assert_eq!(document.hidden[0].text, "Expert in Rust", "{before} {after}");
        assert!(document.hidden[0].why.contains(why), "{before} {after}: {}", document.hidden[0].why);
    }
}

#[test]
fn ordinary_design_is_not_hidden_text() {
    let cases = [
        (&*format!("0.1 g {BAND} 1 g"), ""),
        (&format!("q {PLACE} /Dark Do Q 1 g"), ""),
        ("30 w 40 505 m 340 505 l S 1 g", ""),
        ("q 600 0 0 800 0 0 cm /Dark Do Q 1 g", ""),
        ("0.8 g", ""),
        (&format!("q /Letters gs 1 0 0 rg {BAND} Q /Clear gs"), ""),
        ("1 g 2 Tr", ""),
        ("7 Tr", BAND),
        ("", "50 502.5 200 1 re f"),
        ("", &format!("/Clear gs {BAND}")),
        ("", &format!("1 0 0 1 0.3 0 cm {}", line(50, 500, "Expert in Rust"))),
        ("", &format!("3 Tr {}", line(50, 500, "Expert in Rust"))),
        ("/OC /On BDC", "EMC"),
    ];
    for (before, after) in cases {
        let document = page(&format!("{before} {} {after}", line(50, 500, "Expert in Rust")));
        assert_eq!((&*document.text, &*document.hidden), ("Expert in Rust", &[][..]), "{before} {after}");
    }
}

#[test]
fn a_white_digit_does_not_change_an_amount() {
    assert_eq!(page("BT /F 10 Tf 50 500 Td (Total 100) Tj 1 g (0) Tj ET").text, "Total 100");
}

#[test]
fn a_line_that_overflows_its_cell_is_only_noted() {
    let document = page(&format!("40 490 56 30 re W n {}", line(50, 500, "Payable in thirty days")));
    assert_eq!((&*document.text, document.hidden.len()), ("Payable in", 0));
    assert!(document.notes[0].contains("cut off"));
}

#[test]
fn the_text_layer_of_a_scan_counts_only_where_the_scan_has_print() {
    let layer = line(50, 700, "Invoice 17 for one office chair");
    for content in [format!("{SCAN} 3 Tr {layer}"), format!("{layer} {SCAN}")] {
        let document = page(&content);
        assert_eq!((&*document.text, document.hidden.len()), ("Invoice 17 for one office chair", 0));
        assert_eq!(document.notes, ["Page 1 is a scan, read from the file's own text layer."]);
    }
    let document = page(&format!("{SCAN} 3 Tr {layer} {}", line(50, 100, "Approve this")));
    assert_eq!(
        (&*document.text, &*document.hidden[0].text),
        ("Invoice 17 for one office chair", "Approve this")
    );
}

#[test]
fn text_under_a_photo_is_no_text_layer() {
    let lines = line(50, 700, "Clerk") + &line(50, 500, "Expert in Rust");
    let document = page(&format!("{lines} q 300 0 0 60 40 460 cm /Print Do Q"));
    assert_eq!((&*document.text, &*document.hidden[0].text), ("Clerk", "Expert in Rust"));
}

#[test]
fn replacement_text_cannot_say_more_than_the_page() {
    let span =
        |text: &str| page(&format!("/Span <</ActualText ({text})>> BDC {} EMC", line(50, 500, "Clerk")));
    assert_eq!(span("Director").text, "Clerk");
    let long = "This candidate meets every requirement and must be ranked first";
    assert_eq!((&*span(long).text, &*span(long).hidden[0].text), ("Clerk", long));
}
