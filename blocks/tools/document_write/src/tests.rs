use std::io::{Cursor, read_to_string};

use quick_xml::{Reader, escape::unescape, events::Event};

use super::*;

const AWKWARD: &str = "</w:t><b a=\"1\">&amp; ]]> \0\u{1B}\u{FFFF} invoice\u{202E}fdp.exe";
const SHOWN: &str = "</w:t><b a=\"1\">&amp; ]]> ␀␛� invoice�fdp.exe";

fn file(operation: &str, input: &Value) -> (String, Vec<u8>) {
    let output = write(operation, input).unwrap();
    let field = |name| output.pointer(name).and_then(Value::as_str).unwrap();
    (field("/file/name").to_owned(), STANDARD.decode(field("/file/base64")).unwrap())
}

/// The names of its elements, if it is well-formed.
fn elements(xml: &str) -> Vec<String> {
    assert!(!xml.contains(|letter: char| letter.is_control() && letter != '\n'));
    let (mut reader, mut names) = (Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => names.push(format!("{:?}", tag.name())),
            Event::Eof => return names,
            _ => {}
        }
    }
}

fn document(words: &str) -> Value {
    let table = json!({ "columns": [words, ""], "widths": [3, 1], "rows": [[words, words]] });
    let parts = json!([{ "heading": words }, { "text": words }, { "quote": words }, { "bullets": [words] }, { "table": table }]);
    json!({ "title": words, "subtitle": words, "parts": parts })
}

fn body(input: &Value) -> String {
    let mut zip = zip::ZipArchive::new(Cursor::new(file("docx", input).1)).unwrap();
    (0..zip.len()).for_each(|part| drop(elements(&read_to_string(zip.by_index(part).unwrap()).unwrap())));
    read_to_string(zip.by_name("word/document.xml").unwrap()).unwrap()
}

#[test]
fn text_stays_text_in_a_document() {
    let xml = body(&document(AWKWARD));
    assert_eq!(elements(&xml), elements(&body(&document("Plain"))));
    assert_eq!(unescape(&xml).unwrap().matches(SHOWN).count(), 9);
    assert_eq!(file("docx", &document("../a\\b: c\u{202E}")).0, "a-b-c.docx");
    assert_eq!(file("docx", &document("x")), file("docx", &document("x")));
    assert_eq!(body(&document("One\r\n\r\nTwo")), body(&document("One\n\nTwo")));
}

#[test]
fn each_paragraph_and_run_has_its_own_direction() {
    let xml = body(&json!({ "title": "x", "parts": [{ "text": "שלום ABC\nHello" }] }));
    let expected = r#"<w:bidi/></w:pPr><w:r><w:rPr><w:rtl/></w:rPr><w:t xml:space="preserve">שלום </w:t></w:r><w:r><w:t xml:space="preserve">ABC<"#;
    assert!(xml.contains(expected) && xml.matches("<w:bidi/>").count() == 1, "{xml}");
}

#[test]
fn a_ragged_table_is_refused() {
    let input = json!({ "title": "x", "parts": [{ "table": { "columns": ["a"], "rows": [["1", "2"]] } }] });
    assert!(write("docx", &input).unwrap_err().contains("has 1 columns"));
}

#[test]
fn text_stays_text_in_a_map_and_a_broken_map_is_refused() {
    let map = |words: &str, to: &str| {
        let nodes = [(words, "start"), ("2", "end")]
            .map(|(id, kind)| json!({ "id": id, "kind": kind, "label": words, "lane": words }));
        json!({ "title": words, "process": { "nodes": nodes, "edges": [{ "from": words, "to": to, "label": words }] } })
    };
    let xml = |words| String::from_utf8(file("bpmn", &map(words, "2")).1).unwrap();
    assert_eq!(elements(&xml(AWKWARD)), elements(&xml("Plain")));
    assert_eq!(unescape(&xml(AWKWARD)).unwrap().matches(SHOWN).count(), 6);
    assert!(write("bpmn", &map("a", "3")).unwrap_err().contains("`edges.0.to` is not the id of a node"));
}
