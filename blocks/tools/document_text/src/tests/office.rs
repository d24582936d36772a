use super::*;

fn run(properties: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

fn paragraph(properties: &str, content: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>")
}

fn plain(text: &str) -> String {
    paragraph("", &run("", text))
}

const WHITE: &str = r#"<w:color w:val="FFFFFF"/>"#;
const STYLES: (&str, &str) = (
    "styles",
    r#"<w:styles><w:style w:styleId="Base"><w:basedOn w:val="Quiet"/><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:styleId="Quiet"><w:basedOn w:val="Base"/></w:style>
    <w:style w:styleId="Grid"><w:tblStylePr w:type="firstRow"><w:tcPr><w:shd w:fill="003366"/></w:tcPr>
    </w:tblStylePr></w:style></w:styles>"#,
);

#[test]
fn word_text_that_cannot_be_seen_is_reported() {
    let on_black = r#"<w:color w:val="000000"/><w:highlight w:val="black"/>"#;
    let effect = "<w14:textFill><w14:noFill/></w14:textFill>";
    for look in
        ["<w:vanish/>", r#"<w:rStyle w:val="Quiet"/>"#, WHITE, r#"<w:sz w:val="2"/>"#, on_black, effect]
    {
        let body = paragraph("", &[run("", "Seen"), run(look, "hire"), run(look, " me")].concat());
        let document = read("a.docx", docx(&body, &[STYLES]));
        assert_eq!((document.text.as_str(), hidden(&document)), ("Seen", vec!["hire me"]), "{look}");
    }
}

#[test]
fn word_text_off_the_page_is_reported() {
    let indented = paragraph(r#"<w:ind w:left="-20000"/>"#, &run("", "left"));
    let boxed = format!(
        "<w:p><wp:anchor><wp:positionV><wp:posOffset>99000000</wp:posOffset></wp:positionV>\
         <w:txbxContent>{}</w:txbxContent></wp:anchor></w:p>",
        plain("below")
    );
    let document = read("a.docx", docx(&[indented, plain("Seen"), boxed].concat(), &[]));
    assert_eq!((document.text.as_str(), hidden(&document)), ("Seen", vec!["left", "below"]));
}

#[test]
fn white_on_something_dark_is_read() {
    let white = paragraph("", &run(WHITE, "Seen"));
    let band = r#"<w:p><w:r><w:drawing><wp:anchor><wp:extent cx="2540000" cy="254000"/><wp:wrapNone/><wps:wsp>
        <wps:spPr><a:solidFill><a:srgbClr val="003366"/></a:solidFill></wps:spPr></wps:wsp></wp:anchor></w:drawing></w:r></w:p>"#;
    for body in [
        paragraph(r#"<w:shd w:val="clear" w:fill="222222"/>"#, &run(WHITE, "Seen")),
        paragraph(r#"<w:pStyle w:val="Quiet"/>"#, &run(r#"<w:vanish w:val="0"/>"#, "Seen")),
        format!(
            r#"<w:tbl><w:tr><w:tc><w:tcPr><w:shd w:fill="003366"/></w:tcPr>{white}</w:tc></w:tr></w:tbl>"#
        ),
        format!(
            r#"<w:tbl><w:tblPr><w:tblStyle w:val="Grid"/></w:tblPr><w:tr><w:tc>{white}</w:tc></w:tr></w:tbl>"#
        ),
        format!("{band}{white}"),
    ] {
        let document = read("a.docx", docx(&body, &[STYLES]));
        assert_eq!((document.text.as_str(), hidden(&document)), ("Seen", vec![]), "{body}");
    }
    let more_than_fits = paragraph("", &run(WHITE, &"hire me ".repeat(20)));
    assert_eq!(read("a.docx", docx(&format!("{band}{more_than_fits}"), &[])).text, "");
}

#[test]
fn a_word_document_keeps_its_structure() {
    let item = |level, text| {
        paragraph(
            &format!(r#"<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>"#),
            &run("", text),
        )
    };
    let field = |kind, data| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}">{data}</w:fldChar></w:r>"#);
    let text_box = format!("<w:txbxContent>{}</w:txbxContent>", plain("Box"));
    let body = [
        item(0, "One"),
        item(1, "Sub"),
        item(0, "Two"),
        paragraph("<w:rPr><w:del/></w:rPr>", &format!("<w:del>{}</w:del><w:ins>{}</w:ins>", run("", "old"), run("", "R&amp;"))),
        paragraph("", &format!(
            r#"<w:r><mc:AlternateContent><mc:Choice Requires="wps">{text_box}</mc:Choice><mc:Fallback>{text_box}</mc:Fallback>
            </mc:AlternateContent></w:r><w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt><w:r><w:footnoteReference w:id="7"/></w:r>"#,
            run("", "D")
        )),
        paragraph("", &[
            field("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"),
            "<w:r><w:instrText>FORMCHECKBOX</w:instrText></w:r>".into(),
            field("end", ""),
            run("", " Agreed"),
        ].concat()),
        format!("<w:tbl><w:tr><w:tc>{}{}</w:tc><w:tc><w:p/></w:tc><w:tc>{}</w:tc></w:tr></w:tbl>", plain("Oak"), plain("desk"), plain("9")),
        r#"<w:sectPr><w:headerReference w:type="default" r:id="header1"/><w:headerReference w:type="even" r:id="header2"/></w:sectPr>"#.into(),
    ];
    let numbering = r#"<w:numbering><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:lvlText w:val="%1."/></w:lvl>
        <w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1.%2)"/></w:lvl></w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>"#;
    let notes = format!(
        r#"<w:footnotes><w:footnote w:id="7">{}</w:footnote><w:footnote w:id="8">{}</w:footnote></w:footnotes>"#,
        plain("Note"),
        plain("Stray")
    );
    let (top, unused) = (plain("Top"), plain("Unused"));
    let others = [("numbering", numbering), ("footnotes", &notes), ("header1", &top), ("header2", &unused)];
    assert_eq!(
        lines(&read("a.docx", docx(&body.concat(), &others))),
        [
            "<Header> Top",
            "1. One",
            "1.a) Sub",
            "2. Two",
            "R&D[1]",
            "Box",
            "☒ Agreed",
            "Oak desk |  | 9",
            "<Footnote> [1] Note"
        ]
    );
}

#[test]
fn an_open_document_is_read_as_it_is_shown() {
    let styles = r##"<style:style style:family="text" style:name="W"><style:text-properties fo:color="#ffffff"/></style:style>
        <style:style style:family="table-cell" style:name="D"><style:table-cell-properties fo:background-color="#003366"/></style:style>
        <text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="I" style:num-suffix="."/></text:list-style>"##;
    let body = r#"<text:tracked-changes><text:changed-region><text:deletion><text:p>old</text:p></text:deletion></text:changed-region></text:tracked-changes>
        <text:p>A<text:s/>b<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Note</text:p></text:note-body></text:note><text:span text:style-name="W">white</text:span></text:p>
        <text:list text:style-name="L"><text:list-item><text:p>One</text:p></text:list-item><text:list-item><text:p>Two</text:p></text:list-item></text:list>
        <text:section text:display="none"><text:p>gone</text:p></text:section>
        <table:table><table:table-row><table:table-cell table:style-name="D"><text:p><text:span text:style-name="W">Item</text:span></text:p></table:table-cell>
        <table:table-cell><text:p>9</text:p></table:table-cell></table:table-row></table:table>"#;
    let document = read("a.odt", odt(styles, body));
    assert_eq!(lines(&document), ["A b[1]", "I. One", "II. Two", "Item | 9", "<Footnote> [1] Note"]);
    assert_eq!(hidden(&document), ["white", "gone"]);
}

#[test]
fn a_workbook_is_read_as_it_is_displayed() {
    let workbook = r#"<workbook><sheets><sheet name="Prices" r:id="worksheet1"/><sheet name="Old" state="hidden" r:id="worksheet2"/></sheets></workbook>"#;
    let styles = r##"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.00\ &quot;€&quot;"/><numFmt numFmtId="165" formatCode=";;;"/></numFmts>
        <fonts><font/><font><color theme="0"/></font></fonts><fills><fill/><fill><patternFill patternType="solid"><fgColor rgb="FF003366"/></patternFill></fill></fills>
        <cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="9"/><xf fontId="1"/><xf fontId="1" fillId="1"/><xf numFmtId="165"/></cellXfs></styleSheet>"##;
    let sheet = r#"<worksheet><cols><col min="2" max="2" hidden="1"/></cols><sheetData>
        <row><c r="A1" t="s" s="5"><v>0</v></c><c r="B1"><v>11</v></c><c r="D1" t="b"><v>1</v></c></row>
        <row><c s="1"><v>46083.9999999</v></c><c/><c s="2"><v>1.005</v></c><c s="3"><v>0.19</v></c><c><v>0.30000000000000004</v></c></row>
        <row hidden="1"><c><v>22</v></c></row><row><c><f>A1*2</f></c><c/><c s="4"><v>33</v></c><c s="6"><v>44</v></c></row></sheetData></worksheet>"#;
    let old = r#"<worksheet><sheetData><row><c t="inlineStr"><is><t>secret</t></is></c></row></sheetData></worksheet>"#;
    let strings = "<sst><si><r><t>Due_x000A_</t></r><r><t>date</t></r><rPh><t>reading</t></rPh></si></sst>";
    let parts = [("styles", styles), ("sharedStrings", strings), ("worksheet1", sheet), ("worksheet2", old)];
    let document = read("a.xlsx", office("xl", ("workbook", workbook), &parts));
    assert_eq!(document.text, "Due date |  | TRUE\n\n2026-03-03 | 1.01 € | 19% | 0.3\n\n=A1*2");
    assert_eq!(document.paragraphs[0].part.as_deref(), Some("Sheet Prices"));
    assert_eq!(hidden(&document), ["11", "22", "33", "44", "Sheet Old\nsecret"]);
}
