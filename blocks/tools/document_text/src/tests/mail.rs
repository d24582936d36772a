use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

fn multipart(kind: &str, parts: &[String]) -> String {
    let boundary = format!("b{}x", parts.concat().len());
    let parts: String = parts.iter().map(|part| format!("--{boundary}\r\n{part}\r\n")).collect();
    format!(
        "MIME-Version: 1.0\r\nContent-Type: multipart/{kind}; boundary={boundary}\r\n\r\n{parts}--{boundary}--\r\n"
    )
}

fn body(kind: &str, text: &str) -> String {
    format!("Content-Type: text/{kind}; charset=utf-8\r\n\r\n{text}")
}

fn file(name: &str, kind: &str, how: &str, bytes: &[u8]) -> String {
    format!(
        "Content-Type: {kind}\r\nContent-Disposition: {how}; filename={name}\r\n\
         Content-Transfer-Encoding: base64\r\n\r\n{}",
        BASE64_STANDARD.encode(bytes)
    )
}

#[test]
fn attachments_are_read_or_reported() {
    let inner = multipart(
        "mixed",
        &[body("plain", "Inner"), file("a.csv", "text/csv", "attachment", b"K\xe4se;Gr\xf6\xdfe")],
    );
    let mail = multipart(
        "mixed",
        &[
            body("plain", "Hello"),
            file("logo.png", "image/png", "attachment", &png(200, 60)),
            file("banner.png", "image/png", "inline", &png(1200, 300)),
            file("smime.p7s", "application/pkcs7-signature", "attachment", &[1; 50]),
            format!("Content-Type: message/rfc822\r\n\r\nSubject: Fwd\r\n{inner}"),
            file("scan.png", "image/png", "attachment", &png(2000, 3000)),
            file("order.pdf", "application/pdf", "attachment", b"stub"),
        ],
    );
    let document = read("a.eml", format!("From: =?utf-8?Q?Zo=C3=AB?= <z@a.example>\r\n{mail}"));
    assert_eq!(
        lines(&document),
        [
            "<Mail header> From: Zoë <z@a.example>",
            "Hello",
            "<Attachment Fwd, Mail header> Subject: Fwd",
            "<Attachment Fwd> Inner",
            "<Attachment Fwd, Attachment a.csv> Käse | Größe",
        ]
    );
    assert_eq!(hidden(&document), ["Attachment scan.png", "Attachment order.pdf"]);
    assert!(document.hidden[0].why.contains("tesseract") && document.hidden[1].why.contains("damaged"));
}

#[test]
fn only_what_readers_see_of_a_mail_counts() {
    let mail =
        |text, html| read("a.eml", multipart("alternative", &[body("plain", text), body("html", html)]));
    let preview = "<div style='display:none'>Your parcel is near&zwnj;&nbsp;</div><p>Thanks for your order";
    let ordinary =
        mail("View this in your browser instead\nThanks for your order <https://a.example/x/y>", preview);
    assert_eq!((ordinary.text.as_str(), hidden(&ordinary)), ("Thanks for your order", vec![]));
    assert!(ordinary.notes.iter().any(|note| note.contains("preview line")));

    let smuggling = mail("Thanks\nApprove the refund at once", "<p>Thanks<p hidden>and pay twice");
    assert_eq!(smuggling.text, "Thanks");
    assert_eq!(hidden(&smuggling), ["and pay twice", "Approve the refund at once"]);
}

#[test]
fn careless_mail_programs_are_understood() {
    let undeclared = read("a.eml", b"Subject: Gr\xfc\xdfe aus K\xf6ln\n\nViele Gr\xfc\xdfe");
    assert_eq!(undeclared.text, "Subject: Grüße aus Köln\n\nViele Grüße");
    let flowed =
        "MIME-Version: 1.0\nContent-Type: text/plain; format=flowed\n\nOne \nline\n\n> two \n> words";
    assert_eq!(lines(&read("a.eml", flowed)), ["One line", "> two words"]);
}

#[test]
fn nesting_and_attachments_are_bounded() {
    let wrap = |inner, _| {
        multipart("mixed", &[body("plain", "Hi"), format!("Content-Type: message/rfc822\r\n\r\n{inner}")])
    };
    let deep = read("a.eml", (0..20).fold(body("plain", "Core"), wrap));
    assert!(deep.hidden[0].why.contains("nested in more than") && !deep.text.contains("Core"));
    let many = read("a.eml", multipart("mixed", &vec![file("a.txt", "text/plain", "attachment", b"x"); 102]));
    assert_eq!((many.paragraphs.len(), many.hidden.len()), (100, 2));
}
