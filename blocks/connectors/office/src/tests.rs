use countersign_blocks::{Body, Incoming, Reply};
use mail_parser::{MessageParser, MimeHeaders};
use serde_json::{Value, json};

use super::*;

const ADA: &str = "From: Ada <Ada@example.org>\nMessage-ID: <m1@example.org>\n";
const INVOICE: &str = "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSee the file.\n--b\n\
    Content-Type: text/csv\nContent-Disposition: attachment; filename=\"../a/März.csv\"\n\
    Content-Transfer-Encoding: base64\n\nR3L832U=\n--b\nContent-Type: image/png\nContent-ID: <logo>\n\npng\n--b--\n";

fn desk() -> Sender {
    Sender::parse("Desk <desk@town.example>").unwrap()
}

fn read(mail: &str) -> Incoming {
    let raw = Raw { id: "1".into(), bytes: mail.replace('\n', "\r\n").into_bytes(), whole: true };
    inbox::read(raw, &["desk@town.example".into()])
}

fn build(operation: &str, payload: &Value) -> String {
    let message = Order::read(operation, payload).unwrap().message(&desk(), "key-1", &[]).unwrap();
    String::from_utf8(message.formatted()).unwrap()
}

#[test]
fn a_mail_gives_its_sender_text_and_files_as_they_were_sent() {
    let mail = read(&format!(
        "{ADA}Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\nDate: Mon, 1 Mar 2027 10:00:00 +0100\n{INVOICE}"
    ));
    assert_eq!((mail.address.as_str(), mail.name.as_deref()), ("ada@example.org", Some("Ada")));
    assert_eq!((mail.subject.as_deref(), mail.text.as_str()), (Some("Grüße"), "See the file."));
    assert_eq!(mail.sent_at, countersign_types::Timestamp::parse("2027-03-01T09:00:00Z"));
    let [file] = &mail.files[..] else { unreachable!("{:?}", mail.files) };
    assert_eq!((file.name.as_str(), &file.body), ("März.csv", &Body::Here(b"Gr\xfc\xdfe".into())));
    assert!(!mail.automatic && mail.unreadable.is_none());
    let flowed = read(&format!("{ADA}Content-Type: text/plain; format=flowed\n\nOne \nline\nTwo"));
    assert_eq!(flowed.text, "One line\nTwo");
}

#[test]
fn a_token_comes_back_by_any_one_of_three_ways() {
    let inbox = Inbox::new("Mail", "desk", "a".into(), (&desk(), "desk"), None).unwrap();
    let reply = Reply {
        address: "ada@example.org",
        text: "Which street?",
        fixed: false,
        late: false,
        subject: Some("Lamp [#cs-Old]"),
        thread: Some("<m1@example.org>"),
        token: "Tok3n",
    };
    let (operation, payload) = inbox.reply(reply).unwrap();
    manifest(
        "{name: a, version: 1.0.0, description: a, operations: {send_mail: {description: a, changes: a}}}",
    )
    .unwrap()
    .operations[&operation]
        .input
        .check(&payload)
        .unwrap();
    let sent = build(&operation, &payload);
    assert!(read(&sent).automatic, "our own mail");
    let sent = MessageParser::default().parse(&sent).unwrap();
    assert_eq!(sent.subject(), Some("Re: Lamp [#cs-Tok3n]"));
    assert_eq!(sent.in_reply_to().as_text(), Some("m1@example.org"));
    for header in [
        format!("In-Reply-To: <{}>", sent.message_id().unwrap()),
        format!(
            "References:{} <replaced@provider>",
            sent.header_raw("References").unwrap().replace("\r\n", "")
        ),
        format!("Subject: AW: {}", sent.subject().unwrap()),
    ] {
        assert_eq!(read(&format!("{ADA}{header}\n\nElm Street")).tokens, ["Tok3n"], "{header}");
    }

    let (operation, payload) = inbox.reply(Reply { fixed: true, ..reply }).unwrap();
    let sent = build(&operation, &payload);
    assert!(sent.contains("Auto-Submitted: auto-replied") && !sent.contains("Lamp"), "{sent}");
    for address in ["", "Desk@town.example"] {
        assert!(inbox.reply(Reply { address, ..reply }).is_err());
    }
}

#[test]
fn history_is_dropped_only_where_nothing_new_can_be_lost() {
    let text = |subject: &str, body: &str| read(&format!("{ADA}Subject: {subject}\n\n{body}")).text;
    let quoted =
        "Elm Street\n\nOn 2 March 2027, Desk <desk@town.example>\nwrote:\n\n> Which street?\n>\n\n> Desk";
    assert_eq!(text("Re: [#cs-T]", quoted), "Elm Street");
    assert_eq!(text("Re: something else", quoted), quoted);
    assert_eq!(text("Fwd: [#cs-T]", quoted), quoted);
    assert_eq!(
        text("[#cs-T]", "> Street?\nElm\n> Number?\nIt is this:\n> Bye"),
        "> Street?\nElm\n> Number?\nIt is this:"
    );
    for whole in ["> Street?\nElm", "> only\n> quotes", "Below.\n\nFrom: Desk\nSent: today\n\nStreet? Elm"] {
        assert_eq!(text("[#cs-T]", whole), whole);
    }
}

#[test]
fn html_gives_what_it_shows() {
    let page = |page: &str| read(&format!("{ADA}Subject: [#cs-T]\nContent-Type: text/html\n\n{page}"));
    let shown = page(
        "<style>.x, #y {display: none} @media print {.a {color: red} .z {display:none}}</style><p>Caf&eacute; \
         <b>op</b>en<i class=x>no</i><i id=y>no</i><i style='DISPLAY: none !important'>no</i><!-- no --></p>\
         <table class=z><tr><td>1<td>2</table>a<br>b<blockquote><p>Which street?</blockquote>",
    );
    assert_eq!(shown.text, "Café open\n\n1 2\na\nb");
    assert!(page(&"<div>".repeat(1000)).unreadable.is_some());
}

#[test]
fn machines_are_told_from_people() {
    for header in [
        "Auto-Submitted: auto-replied",
        "Return-Path: <>",
        "X-Autoreply: yes",
        "List-Id: <news.example.org>",
        "Reply-To: desk@town.example",
        "Auto-Submitted: auto-generated\nIn-Reply-To: <a@b>",
    ] {
        assert!(read(&format!("{ADA}{header}\n{INVOICE}")).automatic, "{header}");
    }
    for header in ["auto-submitted: Auto-Generated", "Precedence: bulk", "List-Unsubscribe: <mailto:a@b>"] {
        assert!(read(&format!("{ADA}{header}\n\nNews")).automatic, "{header}");
        assert!(!read(&format!("{ADA}{header}\n{INVOICE}")).automatic, "a billing system: {header}");
    }
    assert!(read("From: MAILER-DAEMON@example.org\n\nUndeliverable").automatic);
    assert!(!read(&format!("{ADA}Auto-Submitted: no\n\nHello")).automatic);
    let form = read("From: desk@town.example\nReply-To: ada@example.org\n\nFrom the web form");
    assert_eq!((form.automatic, form.address.as_str()), (false, "ada@example.org"));
}

#[test]
fn what_cannot_be_read_goes_to_a_person() {
    let headers = [Header { name: "From".into(), value: "ada@example.org".into() }];
    let large = inbox::read(Raw::too_large("1".into(), &headers), &[]);
    assert!(large.unreadable.unwrap().contains("over 40 MB") && large.address == "ada@example.org");
    assert!(read("").unreadable.is_some());
    assert!(read(&format!("{ADA}Content-Type: application/pkcs7-mime\n\nabc")).unreadable.is_some());
    let whole = format!("{ADA}Subject: [#cs-T]\n{INVOICE}");
    for end in (0..whole.len()).filter(|&end| whole.is_char_boundary(end)) {
        assert_eq!(read(whole.split_at(end).0).id, "1");
    }
}

#[test]
fn an_invitation_keeps_text_as_text_in_short_lines() {
    let description = format!("a;b,c\\\r\nATTENDEE:mailto:eve@example.org\n{}", "ü".repeat(100));
    let mut payload = json!({"attendees": ["ada@example.org", "bo@example.org", "ada@example.org"], "title": "Talk",
        "description": description, "starts_at": "2027-03-01T10:00:00+01:00", "ends_at": "2027-03-01T10:30:00+01:00"});
    let sent = build("book_meeting", &payload);
    let sent = MessageParser::default().parse(&sent).unwrap();
    let part = sent.parts.last().unwrap();
    assert_eq!(part.content_type().unwrap().attribute("method"), Some("REQUEST"));
    let calendar = part.text_contents().unwrap();
    assert!(calendar.split("\r\n").all(|line| line.len() <= 75 && !line.contains('\n')));
    let calendar = calendar.replace("\r\n ", "");
    assert_eq!(calendar.lines().filter(|line| line.starts_with("ATTENDEE")).count(), 2);
    let escaped = format!(r"DESCRIPTION:a\;b\,c\\\nATTENDEE:mailto:eve@example.org\n{}", "ü".repeat(100));
    for line in ["DTSTART:20270301T090000Z", "UID:key-1@town.example", &escaped] {
        assert!(calendar.lines().any(|found| found == line), "{line} in {calendar}");
    }
    payload["ends_at"] = "2027-03-01T09:00:00Z".into();
    assert_eq!(Order::read("book_meeting", &payload).err().unwrap(), "The meeting must end after it starts.");
}

#[test]
fn an_attached_mail_is_a_file_of_its_own() {
    let inner = "From: bo@example.org\nSubject: Order\n\nTen lamps";
    let parts = format!("--b\n\nSee this.\n--b\nContent-Type: message/rfc822\n\n{inner}\n--b--\n");
    let mail = read(&format!("{ADA}Content-Type: multipart/mixed; boundary=b\n\n{parts}"));
    let files: Vec<_> = mail.files.iter().map(|file| (file.name.as_str(), &file.body)).collect();
    assert_eq!(files, [("message.eml", &Body::Here(inner.replace('\n', "\r\n").into()))]);
    assert_eq!((mail.text.as_str(), mail.unreadable), ("See this.", None));
}
