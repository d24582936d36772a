use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::*;

fn schema() -> Schema {
    Schema::compile(json!({ "type": "object", "required": ["name"], "properties": {
        "name": { "type": "string", "title": "Full name" },
        "zip": { "type": "string" },
        "total": { "type": "string", "pattern": "^-?[0-9]+\\.[0-9]{2}$" },
        "weight": { "type": "number" },
        "due": { "type": "string", "format": "date" },
        "paid": { "type": "boolean" },
        "kind": { "enum": ["street_light", "A+", "A-"] },
        "tags": { "type": "array", "items": { "type": "string" } },
        "home": { "type": "object", "properties": { "town": { "type": "string" } } },
    } }))
    .unwrap()
}

fn read_with(bytes: impl AsRef<[u8]>, key: Key<'_>, stated: Stated) -> Result<Vec<Value>, String> {
    let table =
        Layout { schema: &schema(), key }.read(bytes.as_ref(), stated).map_err(|error| error.to_string())?;
    match table.problems.first() {
        Some(problem) => Err(problem.to_string()),
        None => Ok(table.rows.into_iter().map(|row| row.value).collect()),
    }
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Value>, String> {
    read_with(bytes, Key::None, Stated::default())
}

fn clean() -> Vec<Value> {
    vec![
        json!({"name": "Zoë Müller", "zip": "01234", "total": "1234.50", "due": "2027-02-01", "paid": true, "kind": "street_light"}),
        json!({"name": "René", "total": "1200.00", "due": "2027-02-13", "paid": false}),
    ]
}

fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each cell is its place, and text or `style:number`. Style 1 is a date, and 2 has five digits.
fn workbook(cells: &[(&str, &str)]) -> Vec<u8> {
    let cells = cells.iter().map(|(at, text)| match text.split_once(':') {
        Some((style, number)) => format!(r#"<row><c r="{at}" s="{style}"><v>{number}</v></c></row>"#),
        None => format!(r#"<row><c r="{at}" t="inlineStr"><is><t>{text}</t></is></c></row>"#),
    });
    let sheet = format!("<worksheet><sheetData>{}</sheetData></worksheet>", cells.collect::<String>());
    let link = |kind, target| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    archive(&[
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml").as_bytes()),
        (
            "xl/workbook.xml",
            br#"<workbook xmlns:r="r"><sheets><sheet name="A" r:id="r1"/></sheets></workbook>"#,
        ),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/a.xml").as_bytes()),
        ("xl/worksheets/a.xml", sheet.as_bytes()),
        (
            "xl/styles.xml",
            br#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>
            <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>"#,
        ),
    ])
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let plain = "name,zip,total,due,paid,kind\nZoë Müller,01234,1234.50,2027-02-01,true,street_light\nRené,,1200.00,2027-02-13,false,";
    let saved = "Requests for März;;\r\n\r\n;FULL NAME;Zip;;Total;Due;Paid?;Kind\r\n;Zoë Müller ;=\"01234\";;1.234,5 €;01/02/2027;Ja;Street Light\r\n;;;\r\n;René;;;1.200;13/02/2027;no\r\n";
    let wide: Vec<u8> =
        format!("\u{feff}{}", saved.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [
        plain.into(),
        format!("\u{feff}sep=|\n{}", plain.replace(',', "|")).into(),
        format!("{plain}\nTotal,,2434.50,,,").into(),
        plain.replace("1234.50", "1.2345E+03").into(),
        saved.into(),
        encoding_rs::WINDOWS_1252.encode(saved).0.into_owned(),
        wide,
    ];
    for file in files {
        assert_eq!(read(&file), Ok(clean()), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_workbook_keeps_dates_zeros_and_exact_amounts_however_sparse() {
    #[rustfmt::skip]
    let file = workbook(&[
        ("A1", "Requests"),
        ("B3", "Full name"), ("C3", "Zip"), ("D3", "Total"), ("E3", "Due"), ("F3", "Paid"), ("XFD3", "Kind"),
        ("B4", "Zoë Müller"), ("C4", "2:1234"), ("D4", "0:1234.4999999999998"), ("E4", "1:46419"), ("F4", "yes"), ("XFD4", "STREET_LIGHT"),
        ("B1048576", "René"), ("D1048576", "0:1200"), ("E1048576", "13 Feb 2027"), ("F1048576", "0:0"),
    ]);
    assert_eq!(read(file), Ok(clean()));
}

#[test]
fn what_is_ambiguous_or_wrong_is_named_by_row_column_and_cause() {
    for (file, message) in [
        ("name;weight\na;1.234", "Row 2, column B (weight): weight is “1.234”, which can mean"),
        ("name;weight\na;1,5\nb;1.5\nc;1.234", "Row 4, column B (weight): weight is “1.234”, which can mean"),
        (
            "name,due\n\n\"two\nlines\",\n\nb,01/02/2027",
            "Row 5, column B (due): due is “01/02/2027”, which can mean",
        ),
        ("name,total\na,12,50", "Row 2, column C: The row has more cells"),
        ("name,total\na,€5\nb,£5", "Row 3, column B (total): total is “£5”, but other rows"),
        ("name,total\na,0.125", "Row 2, column B (total): total is “0.125”, which is not an amount"),
        ("name,weight\na,12%", "Row 2, column B (weight): weight is “12%”, which can mean 12 or 0.12"),
        ("name,zip\na,4.91512E+12", "Row 2, column B (zip): zip is a long number"),
        ("name,kind\na,a", "Row 2, column B (kind): kind is “a”, which is not one of"),
        ("name,zip\n,1", "Row 2, column A (name): Full name is required."),
        ("name,zip\n\"a,1\nb,2", "Row 2 opens a quotation mark"),
        ("zip\n1", "No column in row 1 is headed “Full name”"),
        ("name,Full name\na,b", "Columns A and B are both"),
        ("name\n", "There are no rows below"),
        ("", "No row holds headings"),
    ] {
        let error = read(file).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
    let stated = Stated { decimal_mark: Some(DecimalMark::Comma), date_order: Some(DateOrder::MonthFirst) };
    assert_eq!(
        read_with("name;weight;due\na;1.234;01/02/2027", Key::None, stated),
        Ok(vec![json!({"name": "a", "weight": 1234, "due": "2027-01-02"})])
    );
}

#[test]
fn keys_are_unique_and_the_template_reads_back() {
    let twice = read_with("key,name\n7,a\n7,b", Key::Column, Stated::default());
    assert_eq!(twice.unwrap_err(), "Row 3, column A (key): Key is the same as in row 2.");
    let mut file = Layout { schema: &schema(), key: Key::None }.template();
    file.extend(b"Ann,,,2.5,,,a+,x; y,Ely");
    let row =
        json!({"name": "Ann", "weight": 2.5, "kind": "A+", "tags": ["x", "y"], "home": {"town": "Ely"}});
    assert_eq!(read(file), Ok(vec![row]));
    assert_eq!(read("name,total\nShell,5\nTotal,7").unwrap().len(), 2);
    assert_eq!(read("name\nSmith, Ann"), Ok(vec![json!({"name": "Smith, Ann"})]));
}

#[test]
fn the_limits_hold() {
    let rows = |count| read(format!("name\n{}", "a\n".repeat(count)));
    assert_eq!(rows(MOST_ROWS).unwrap().len(), MOST_ROWS);
    assert!(rows(MOST_ROWS + 1).unwrap_err().contains("up to 50000 rows"));
    assert!(read(archive(&[("a.txt", b"a")])).unwrap_err().contains("not an XLSX"));
}
