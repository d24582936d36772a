use countersign_pdf_text::PdfError;
use pdf_writer::Name;

use crate::sample::{line, pdf, pdf_with, without_ocr};

#[test]
fn a_page_that_needs_ocr_is_an_error_without_it() {
    let why = "tesseract is not installed.".to_owned();
    let scan = pdf(&[&line(50, 500, "Typed"), "600 0 0 800 0 0 cm /Print Do"]);
    assert_eq!(without_ocr(&scan), Err(PdfError::Scan { page: 2, why: why.clone() }));
    let unmapped = pdf(&["BT /Unmapped 10 Tf 50 500 Td (ABC CAB) Tj ET"]);
    assert_eq!(without_ocr(&unmapped), Err(PdfError::NoCharacterMap { page: 1, why }));
}

#[test]
fn each_refusal_names_its_cause() {
    assert_eq!(without_ocr(&pdf(&[""; 11])), Err(PdfError::TooManyPages { pages: 11, most: 10 }));
    assert_eq!(without_ocr(&pdf(&[""])), Err(PdfError::NoText));
    assert_eq!(without_ocr(b"%PDF-1.7 and no more"), Err(PdfError::Damaged));
    let form =
        pdf_with(&[&line(50, 500, "Please wait")], |top| _ = top.pair(Name(b"NeedsRendering"), true), |_| {});
    assert_eq!(without_ocr(&form), Err(PdfError::XfaForm));
}

#[test]
fn a_file_that_is_cut_short_is_whole_or_refused() {
    let bytes = pdf(&[&line(50, 500, "First page"), &line(50, 500, "Second page")]);
    for length in (0..bytes.len()).step_by(23) {
        match without_ocr(&bytes[..length]) {
            Ok(document) => assert_eq!(document.text, "First page\n\nSecond page", "{length}"),
            Err(error) => assert!(error.to_string().contains("damaged"), "{length}: {error}"),
        }
    }
}

#[test]
fn a_password_is_asked_for() {
    let keys = format!("/O <{0}> /U <{0}>", "ab".repeat(32));
    let trailer =
        format!("trailer\n<< /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 {keys} >> /ID [<01> <01>]");
    let bytes = pdf(&[&line(50, 500, "Secret")]);
    let at = bytes.windows(10).position(|window| window == b"trailer\n<<").unwrap();
    assert_eq!(
        without_ocr(&[&bytes[..at], trailer.as_bytes(), &bytes[at + 10..]].concat()),
        Err(PdfError::Password)
    );
}
