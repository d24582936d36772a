use pdf_writer::{Name, Rect, Str, TextStr};

use crate::sample::{ScriptedOcr, line, page, pdf, pdf_with, without_ocr};

#[test]
fn paragraphs_know_their_page_area_and_part() {
    let content = |number: u32| {
        [
            line(60, 770, "Acme Ltd"),
            line(60, 400, "First"),
            line(60, 388, "second"),
            line(60, 20, &format!("Page {number}")),
        ]
        .concat()
    };
    let document = without_ocr(&pdf(&[&content(1), &content(2)])).unwrap();
    assert_eq!((&*document.format, document.pages), ("pdf", 2));
    assert_eq!(document.paragraph(5), Some("First\nsecond"));
    let parts: Vec<_> =
        document.paragraphs[3..].iter().map(|place| (place.page, place.part.as_deref())).collect();
    assert_eq!(parts, [(Some(2), Some("Header")), (Some(2), None), (Some(2), Some("Footer"))]);
    assert_eq!(document.paragraphs[4].area, Some([0.1, 0.4906, 0.1537, 0.5175]));
}

#[test]
fn a_rotated_page_reads_the_same() {
    let content = line(50, 500, "One line") + &line(50, 488, "and another");
    for degrees in [90, 180, 270] {
        let bytes = pdf_with(&[&content], |_| {}, |page| _ = page.rotate(degrees));
        assert_eq!(without_ocr(&bytes).unwrap().text, "One line\nand another");
    }
}

#[test]
fn ligatures_are_spelt_out_and_icons_dropped() {
    assert_eq!(page("BT /Unmapped 10 Tf 50 500 Td (A Dnance) Tj ET").text, "finance");
    let named = r"/Span <</ActualText (ti)>> BDC /Unmapped 10 Tf (A) Tj EMC";
    assert_eq!(page(&format!("BT /F 10 Tf 50 500 Td (no) Tj {named} /F 10 Tf (ce) Tj ET")).text, "notice");
}

#[test]
fn a_hyphen_at_the_end_of_a_line_stays_only_in_a_compound() {
    assert_eq!(page(&(line(50, 500, "a well-") + &line(50, 488, "known firm"))).text, "a well-known firm");
    assert_eq!(page(&(line(50, 500, "engi-") + &line(50, 488, "neering"))).text, "engineering");
    let soft = r"BT /F 10 Tf 50 500 Td (an engi) Tj /Span <</ActualText <FEFF00AD>>> BDC (-) Tj EMC ET";
    assert_eq!(page(&(soft.to_owned() + &line(50, 488, "neer"))).text, "an engineer");
}

#[test]
fn field_values_and_typed_notes_stand_beside_their_labels() {
    let labels = line(50, 500, "Name") + &line(50, 486, "Agreed") + &line(50, 472, "Remark");
    let bytes = pdf_with(
        &[&labels],
        |_| {},
        |page| {
            let mut notes = page.insert(Name(b"Annots")).array();
            let mut add = |kind: &[u8], y: f32, fill: &dyn Fn(&mut pdf_writer::Dict<'_>)| {
                let mut note = notes.push().dict();
                fill(
                    note.pair(Name(b"Subtype"), Name(kind))
                        .pair(Name(b"Rect"), Rect::new(150.0, y - 3.0, 300.0, y + 10.0)),
                );
            };
            add(b"Widget", 500.0, &|field| {
                _ = field.pair(Name(b"FT"), Name(b"Tx")).pair(Name(b"V"), TextStr("Zoë Łoś"))
            });
            add(b"Widget", 486.0, &|field| {
                _ = field.pair(Name(b"FT"), Name(b"Btn")).pair(Name(b"AS"), Name(b"Yes"))
            });
            add(b"FreeText", 472.0, &|note| _ = note.pair(Name(b"Contents"), Str(b"Paid \xa05")));
            add(b"FreeText", 300.0, &|note| {
                _ = note.pair(Name(b"Contents"), Str(b"Hire me")).pair(Name(b"DA"), Str(b"1 g"))
            });
        },
    );
    let document = without_ocr(&bytes).unwrap();
    assert_eq!(document.text, "Name\tZoë Łoś\nAgreed\t☒\nRemark\tPaid €5");
    assert_eq!(document.hidden[0].text, "Hire me");
}

#[test]
fn only_the_pages_that_need_it_go_through_ocr() {
    let scan = "q 600 0 0 800 0 0 cm /Print Do Q";
    let stamped = scan.to_owned() + &line(50, 20, "Scanned by Acme");
    let bytes =
        pdf(&[&line(50, 500, "Typed"), scan, &stamped, "", "BT /Unmapped 10 Tf 50 500 Td (ABC CAB) Tj ET"]);
    let ocr = ScriptedOcr::new(Ok("Read"));
    let document = countersign_pdf_text::read(&bytes, 5, &ocr).unwrap();
    assert_eq!(document.text, "Typed\n\nRead\n\nRead\n\nScanned by Acme\n\nRead");
    assert_eq!(
        (document.paragraphs[1].page, document.paragraphs[1].area),
        (Some(2), Some([0.1, 0.2, 0.5, 0.3]))
    );
    let notes = [
        "Pages 2 to 3 are scans, read by OCR.",
        "Page 5 has text without a usable character map, read by OCR.",
    ];
    assert_eq!(document.notes, notes);
    let pictures = ocr.pictures.into_inner();
    assert_eq!(pictures.len(), 3);
    assert!(pictures[0].starts_with(b"P5\n") && pictures[0].contains(&0) && pictures[0].contains(&255));
}
