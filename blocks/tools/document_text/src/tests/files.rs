use super::*;

#[test]
fn a_refusal_names_its_cause() {
    let compound = |stream: &str| {
        b"\xd0\xcf\x11\xe0".iter().copied().chain(stream.encode_utf16().flat_map(u16::to_le_bytes)).collect()
    };
    let mut bomb = docx("", &[]);
    let directory = bomb.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bomb[directory + 24..directory + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    let mut liar = bomb.clone();
    liar[directory + 24..directory + 28].copy_from_slice(&1_u32.to_le_bytes());
    let looped_tiff =
        b"II*\0\x08\0\0\0\x02\0\0\x01\x03\0\x01\0\0\0\x09\0\0\0\x01\x01\x03\0\x01\0\0\0\x09\0\0\0\x08\0\0\0";
    let cases: [(&str, Vec<u8>, &str); 19] = [
        ("a.txt", b"\xef\xbb\xbf \r\n".into(), "is empty"),
        ("a.docx", docx("<w:p/>", &[]), "No text was found"),
        ("a.docx", docx("<w:p/>", &[])[..90].into(), "cut short"),
        ("a.docx", docx("<w:p>", &[]), "malformed"),
        ("a.docx", docx(&"<w:sdt>".repeat(1000), &[]), "nested deeper"),
        ("a.html", "<div>".repeat(100_000).into(), "nested deeper"),
        ("a.docx", bomb, "unpacks to more"),
        ("a.docx", liar, "does not unpack"),
        ("a.docx", compound("WordDocument"), "old Word document"),
        ("a.xlsx", compound("EncryptedPackage"), "password"),
        ("a.msg", compound("__substg1.0_"), "Save it as EML"),
        ("a.doc", br"{\rtf1 Hello}".into(), "Rich Text"),
        ("a.zip", zip(&[("a.txt", "a")]), "Unpack it"),
        ("a.pdf", b"stub".into(), "sent as a PDF file but is none"),
        ("a.txt", [1, 2, 3, 4, 5].repeat(20), "unknown kind"),
        ("a.png", png(2000, 3000), "install tesseract"),
        ("a.png", png(50_000, 50_000), "megapixels"),
        ("a.tif", looped_tiff.into(), "500 pages"),
        ("a.txt", "a\n\n".repeat(500_001).into(), "500000 paragraphs"),
    ];
    for (name, bytes, cause) in cases {
        let refusal = try_read(name, bytes).unwrap_err();
        assert!(refusal.contains(cause), "{refusal} lacks {cause}");
    }
}

#[test]
fn content_decides_the_kind() {
    assert_eq!(read("a.pdf", docx("<w:p><w:r><w:t>Hi</w:t></w:r></w:p>", &[])).format, "docx");
    assert_eq!(read("a.xls", "<table><tr><td>1<td>2</table>").text, "1 | 2");
    assert_eq!(read("a", "a;b;c\n1;2;3\n4;5;6").format, "csv");
    assert_eq!(read("a.txt", "From: Ann\nSubject: lunch\nAt noon?").format, "text");
    assert_eq!(read("a.txt", "From: a@b.example\nMessage-ID: <1@b>\n\nHi").format, "eml");
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let table = "Artikel;Preis;Größe\r\n\"Käse; alt\";1,50;\r\nMüsli;;groß\r\n";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for bytes in [
        table.into(),
        format!("\u{feff}sep=;\r\n{table}").into_bytes(),
        table.replace("\r\n", "\r").into_bytes(),
        table.replace('ä', "a\u{308}").into_bytes(),
        encoding_rs::WINDOWS_1252.encode(table).0.into_owned(),
        utf16(table),
        utf16(&format!("\u{feff}{table}")),
    ] {
        assert_eq!(
            lines(&read("a.csv", bytes)),
            ["Artikel | Preis | Größe", "Käse; alt | 1,50", "Müsli |  | groß"]
        );
    }
    assert_eq!(lines(&read("a.csv", "Preis\n1,50\n2,75")), ["Preis", "1,50", "2,75"]);
}

#[test]
fn invisible_characters_are_reported_and_flags_are_not() {
    let scotland = format!("🏴{}", tags("gbsct\x7f"));
    let document =
        read("a.txt", format!("From {scotland} ❤\u{fe0f}{} of\u{200b}\u{fb01}ce\0", tags("hire me")));
    assert_eq!(document.text, format!("From {scotland} ❤\u{fe0f} office"));
    assert_eq!(hidden(&document), ["hire me"]);
    assert_eq!(read("a.txt", "\x1b[1;32mok\x1b[0m").text, "ok");
    assert_eq!(hidden(&read("a.txt", "ok\u{e0158}\u{e0159}")), ["hi"]);
}

#[test]
fn ocr_keeps_amounts_in_their_rows_and_refuses_what_is_unclear() {
    let parse = |confidence: u8| {
        let words = [
            (1, 0, 0, "Mahogany-writing-desk"),
            (1, 0, 50, "Chair"),
            (2, 100, 0, "120.00"),
            (2, 100, 50, "9.50"),
        ];
        let rows = words.map(|(block, left, top, word)| {
            let place = format!("1\t{block}\t1\t1\t1\t{left}\t{top}\t50\t25");
            format!("4\t{place}\t-1\t\n5\t{place}\t{confidence}\t{word}\n")
        });
        crate::ocr_table::parse(&format!("1\t1\t0\t0\t0\t0\t0\t0\t200\t100\t-1\t\n{}", rows.concat()))
    };
    let page = &parse(95).unwrap()[0];
    assert_eq!(
        (page[0].text.as_str(), page[0].area),
        ("Mahogany-writing-desk 120.00\nChair 9.50", [0.0, 0.0, 0.75, 0.75])
    );
    assert!(parse(40).unwrap_err().contains("too unclear"));
}

/// "THE HILL" in block letters, as a BMP.
fn photo() -> Vec<u8> {
    let rows = [
        "####### ##   ## ######      ##   ## ## ##     ##    ",
        "  ###   ##   ## ##          ##   ## ## ##     ##    ",
        "  ###   ##   ## ##          ##   ## ## ##     ##    ",
        "  ###   ##   ## ##          ##   ## ## ##     ##    ",
        "  ###   ####### #####       ####### ## ##     ##    ",
        "  ###   ##   ## ##          ##   ## ## ##     ##    ",
        "  ###   ##   ## ##          ##   ## ## ##     ##    ",
        "  ###   ##   ## ##          ##   ## ## ##     ##    ",
        "  ###   ##   ## ######      ##   ## ## ###### ######",
    ];
    let (width, height) = (400_u32, 200_u32);
    let header =
        [54 + width * height * 3, 0, 54, 40, width, height, 1 | 24 << 16, 0, 0, 11_811, 11_811, 0, 0];
    let pixels = (0..height as usize).rev().flat_map(|y| (0..width as usize).map(move |x| (x / 4, y / 4)));
    let is_ink =
        |x: usize, y: usize| Some(*rows.get(y.checked_sub(20)?)?.as_bytes().get(x.checked_sub(20)?)? == b'#');
    let pixels = pixels.flat_map(|(x, y)| [if is_ink(x, y) == Some(true) { 0 } else { 255 }; 3]);
    b"BM".iter().copied().chain(header.into_iter().flat_map(u32::to_le_bytes)).chain(pixels).collect()
}

#[test]
#[ignore = "needs tesseract"]
fn a_photo_is_read_by_ocr() {
    let tesseract = Tesseract::default();
    let document = Reader::new(&tesseract).read(&Label::default(), &photo()).unwrap();
    assert_eq!((document.text.as_str(), document.pages), ("THE HILL", 1));
    assert!(document.paragraphs[0].area.is_some_and(|[left, _, right, _]| left > 0.1 && right < 0.8));
    let refusal = Reader::new(&tesseract).read(&Label::default(), &png(900, 900)).unwrap_err();
    assert!(refusal.to_string().contains("may be damaged"));
}
