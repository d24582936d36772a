use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::*;

/// What a caught panic is reported as.
const PANICKED: &str = "makes no sense";

fn holds_together(name: &str, bytes: &[u8]) {
    match try_read(name, bytes) {
        Ok(document) => {
            assert!(!document.text.is_empty() || !document.hidden.is_empty());
            assert!(!document.text.contains(['\0', '\r']));
            let paragraphs: Vec<_> = (1..).map_while(|number| document.paragraph(number)).collect();
            assert_eq!(paragraphs.join("\n\n"), document.text);
        }
        Err(why) => assert!(!why.contains(PANICKED), "{why}"),
    }
}

/// Well-formed XML of these elements, each with all of these attributes set to one awkward value.
fn markup(names: &'static str, attributes: &'static str) -> impl Strategy<Value = String> {
    let values = vec![
        "",
        "0",
        "1",
        "-1",
        "9",
        "18446744073709551615",
        "9223372036854775807",
        "1e99",
        "é€",
        "begin",
        "s",
        "XFE9",
    ];
    let element = (select(names.split(' ').collect::<Vec<_>>()), select(values.clone()));
    select(values).prop_map(String::from).prop_recursive(6, 60, 4, move |inner| {
        (element.clone(), vec(inner, 0..4)).prop_map(move |((name, value), children)| {
            let attributes: String =
                attributes.split(' ').map(|key| format!(r#" {key}="{value}""#)).collect();
            format!("<{name}{attributes}>{}</{name}>", children.concat())
        })
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, cases: 200, ..Config::default() })]

    #[test]
    fn any_bytes_are_read_or_refused(
        start in select(vec!["", "PK\x03\x04", "II*\0", "<html><style>", "MIME-Version: 1.0\n", "sep=", "\u{feff}"]),
        name in select(vec!["a.txt", "a.csv", "a.md", "a.html", "a.eml"]),
        rest in prop_oneof![vec(any::<u8>(), 0..200), "[a-c1é{}();:,@\"<>#\\[\\]\r\n \u{e0041}]{0,200}".prop_map(String::into_bytes)],
    ) {
        holds_together(name, &[start.as_bytes(), &rest].concat());
    }

    #[test]
    fn any_markup_is_read_or_refused(
        word in markup("p r t tbl tr tc tcPr gridSpan pPr rPr numPr numId ilvl sz sym fldChar txbxContent anchor", "val char fldCharType"),
        open in markup("p h span list list-item table table-row table-cell frame note", "outline-level start-value number-columns-repeated"),
        sheet in markup("row c v is t col f", "r s t min max"),
        page in markup("ol li table tr td select option pre br", "start value colspan type style"),
    ) {
        holds_together("a", &docx(&word, &[]));
        holds_together("a", &odt("", &open));
        let workbook = r#"<workbook><sheets><sheet id="worksheet"/></sheets></workbook>"#;
        holds_together("a", &office("xl", ("workbook", workbook), &[("worksheet", &format!("<x>{sheet}</x>"))]));
        holds_together("a.html", page.as_bytes());
    }

    #[test]
    fn each_word_is_either_read_or_reported(words in vec(any::<bool>(), 1..20)) {
        let of = |shown| (0..).zip(&words).filter(move |(_, is_shown)| **is_shown == shown).map(|(at, _)| format!("w{at}"));
        let write = |seen: &str, unseen: &str| -> String {
            (0..).zip(&words).map(|(at, &shown)| if shown { seen } else { unseen }.replace('@', &format!("w{at} "))).collect()
        };
        let word = write("<w:r><w:t>@</w:t></w:r>", "<w:r><w:rPr><w:vanish/></w:rPr><w:t>@</w:t></w:r>");
        for document in [
            read("a", docx(&format!("<w:p>{word}</w:p>"), &[])),
            read("a.html", write("<b>@</b>", "<i hidden><b>@</b></i>")),
        ] {
            prop_assert!(document.text.split_whitespace().eq(of(true)));
            prop_assert!(hidden(&document).join(" ").split_whitespace().eq(of(false)));
        }
    }

    #[test]
    fn a_table_survives_any_delimiter(rows in vec(vec("[a-zé][a-z,;\"]{0,6}", 3), 3..9), delimiter in select(b",;\t".to_vec())) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["a", "b", "c"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let expected: Vec<_> = rows.iter().map(|row| row.join(" | ")).collect();
        prop_assert_eq!(&lines(&read("a.csv", writer.into_inner().unwrap()))[1..], expected);
    }
}
