//! A mail as a mail program shows it, and then its attachments.

use std::{borrow::Cow, collections::HashSet};

use countersign_blocks::Document;
use mail_parser::{
    Address, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType,
    decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode},
};

use crate::{
    error::{Result, Unreadable},
    html,
    kind::Label,
    plain,
    reader::Reader,
    tesseract,
    writer::Writer,
};

const ONLY_IN_TEXT: &str = "only in the mail's plain-text version, which mail programs do not show";
/// An inline picture up to this size is taken for a banner if OCR cannot read it.
const BANNER_BYTES: usize = 100_000;

pub fn read(bytes: &[u8], reader: &Reader) -> Result<Document> {
    let message =
        MessageParser::default().parse(bytes).ok_or_else(|| Unreadable::damaged("it is not a mail"))?;
    read_message(&message, reader)
}

fn read_message(message: &Message, reader: &Reader) -> Result<Document> {
    let kind = message.parts.first().map(media_type).unwrap_or_default();
    let is_signed =
        message.content_type().and_then(|kind| kind.attribute("smime-type")) == Some("signed-data");
    if is_signed {
        return Err(Unreadable::unsupported(
            "a mail wrapped in its S/MIME signature",
            "Forward it as plain mail",
        ));
    } else if kind == "multipart/encrypted" || kind.ends_with("pkcs7-mime") {
        return Err(Unreadable::Encrypted);
    }
    Writer::fill("eml", |out| {
        write_headers(message, out)?;
        let shown: HashSet<_> = message.html_body.iter().copied().collect();
        let alternatives: HashSet<_> = message.text_body.iter().copied().collect();
        let (body, mut pages, mut others, mut files) =
            (out.position()?, String::new(), Vec::new(), Vec::new());
        for (id, part) in (0..).zip(&message.parts) {
            // A page that is attached opens in a browser, and is no part of the message.
            let is_body = !part.content_disposition().is_some_and(|how| how.is_attachment());
            match &part.body {
                PartType::Multipart(_) => {}
                PartType::Html(_) if is_body && shown.contains(&id) => {
                    let page = text_of(message, part);
                    html::write(&page, html::Setting::Mail, out)?;
                    pages.push_str(&page);
                }
                PartType::Text(_) if is_body && shown.contains(&id) => {
                    plain::write_text(&unwrap_lines(part, text_of(message, part)), out)?;
                }
                PartType::Text(_) if is_body && alternatives.contains(&id) => {
                    others.push(text_of(message, part))
                }
                _ => files.push(part),
            }
        }
        for other in others {
            compare(&other, &pages, body, out);
        }
        if message.parts.iter().any(|part| part.is_encoding_problem) {
            out.note("A part of the mail is badly encoded or cut short.");
        }
        files.into_iter().try_for_each(|part| write_attachment(message, part, reader, out))
    })
}

fn write_headers(message: &Message, out: &mut Writer) -> Result<()> {
    let people = |address: &Address| {
        let people = address.iter().map(|person| match (person.name(), person.address()) {
            (Some(name), Some(address)) => format!("{name} <{address}>"),
            (name, address) => name.or(address).unwrap_or_default().to_owned(),
        });
        people.collect::<Vec<_>>().join(", ")
    };
    out.part = Some("Mail header".into());
    for (name, value) in [
        ("From", message.from().map(people)),
        ("Reply-To", message.reply_to().map(people)),
        ("To", message.to().map(people)),
        ("Cc", message.cc().map(people)),
        ("Date", message.date().map(|date| date.to_rfc822())),
        ("Subject", message.subject().map(str::to_owned)),
    ] {
        let Some(mut value) = value.filter(|value| !value.is_empty()) else { continue };
        // Old programs put bytes of their own code page into headers.
        if value.contains('\u{fffd}') {
            let header = message.headers().iter().rfind(|header| header.name().eq_ignore_ascii_case(name));
            let raw = header
                .and_then(|at| message.raw_message.get(at.offset_start as usize..at.offset_end as usize));
            value = raw.filter(|raw| !raw.is_ascii()).and_then(plain::decode).unwrap_or(value);
        }
        out.show(&format!("{name}: {}\n", value.trim().replace(['\r', '\n'], " ")));
    }
    out.end_paragraph()?;
    out.part = None;
    Ok(())
}

fn media_type(part: &MessagePart) -> String {
    let kind =
        part.content_type().map(|kind| format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or_default()));
    kind.unwrap_or_default().to_ascii_lowercase()
}

/// The part as it was sent, unless it is text in a character set that it names rightly.
fn bytes_of<'a>(message: &'a Message, part: &'a MessagePart) -> Cow<'a, [u8]> {
    let (PartType::Text(text) | PartType::Html(text)) = &part.body else { return part.contents().into() };
    let raw = message.raw_message.get(part.offset_body as usize..part.offset_end as usize);
    let sent = raw.and_then(|raw| match part.encoding {
        Encoding::None => Some(raw.into()),
        Encoding::Base64 => base64_decode(raw).map(Cow::Owned),
        Encoding::QuotedPrintable => quoted_printable_decode(raw).map(Cow::Owned),
    });
    let is_misnamed = |sent: &Cow<[u8]>| {
        text.contains(['\u{fffd}', '\0'])
            || !sent.is_ascii() && !sent.contains(&0) && str::from_utf8(sent).is_ok()
    };
    sent.filter(is_misnamed).unwrap_or(text.as_bytes().into())
}

fn text_of(message: &Message, part: &MessagePart) -> String {
    plain::decode(&bytes_of(message, part)).unwrap_or_else(|| part.text_contents().unwrap_or_default().into())
}

/// In `format=flowed`, a space at the end of a line means that the line goes on.
fn unwrap_lines(part: &MessagePart, text: String) -> String {
    let says = |name, value| {
        part.content_type()
            .and_then(|kind| kind.attribute(name))
            .is_some_and(|found| found.eq_ignore_ascii_case(value))
    };
    if !says("format", "flowed") {
        return text;
    }
    let (mut whole, mut open_depth) = (String::new(), None);
    for line in text.lines() {
        let words = line.trim_start_matches('>');
        let (depth, words) = (line.len() - words.len(), words.strip_prefix(' ').unwrap_or(words));
        if open_depth != Some(depth) || words.is_empty() {
            whole.push_str(if open_depth.is_some() && words.is_empty() { "\n\n" } else { "\n" });
            whole.push_str(&"> ".repeat(depth));
        }
        open_depth = (words.ends_with(' ') && words != "-- ").then_some(depth);
        let is_cut = open_depth.is_some() && says("delsp", "yes");
        whole.push_str(words.strip_suffix(' ').filter(|_| is_cut).unwrap_or(words));
    }
    whole
}

/// The plain version is never read. Links, and advice to switch on HTML, are what it usually adds.
fn compare(other: &str, pages: &str, body: usize, out: &mut Writer) {
    let known: HashSet<_> = out.shown_since(body).chain([pages]).flat_map(html::words).collect();
    for line in other.lines() {
        let prose =
            line.split_whitespace().filter(|word| !word.contains("://") && !word.contains(['@', '=']));
        let words: Vec<_> = prose.flat_map(html::words).collect();
        let new = words.iter().filter(|word| !known.contains(*word)).count();
        let is_advice =
            words.iter().any(|word| ["html", "browser", "navigateur", "navegador"].contains(&word.as_str()));
        if new >= 4 && new * 2 >= words.len() && !is_advice && !line.contains("://") {
            out.hide(&format!("{line}\n"), ONLY_IN_TEXT);
        } else if new > 0 {
            out.note(
                "The mail's plain-text version differs from the HTML that readers see, and was left out.",
            );
        }
    }
}

fn write_attachment(message: &Message, part: &MessagePart, reader: &Reader, out: &mut Writer) -> Result<()> {
    let (bytes, media_type) = (bytes_of(message, part), media_type(part));
    let name = part.attachment_name().or_else(|| part.message()?.subject());
    let name = name.or(part.content_description()).unwrap_or("without a name");
    let name: String = name.chars().take(200).filter(|c| !c.is_control()).collect();
    let title = format!("Attachment {name}");
    let is_picture = tesseract::is_picture(&bytes);
    let is_inline = part.content_disposition().map_or(part.content_id().is_some(), |how| how.is_inline());
    let is_banner =
        is_inline && (is_picture || media_type.starts_with("image/")) && bytes.len() <= BANNER_BYTES;
    let is_signature =
        media_type.ends_with("-signature") && !bytes.starts_with(b"%PDF") && bytes.len() < 32_000;
    if is_signature {
        out.note("The mail has a digital signature, which was not checked.");
        return Ok(());
    } else if is_picture && tesseract::is_logo(&bytes) || is_banner && !is_picture {
        out.note(&format!("{title} is a small picture, such as a logo, and was not read."));
        return Ok(());
    } else if bytes.trim_ascii().is_empty() && part.attachment_name().is_none() {
        return Ok(());
    }
    let read = reader.count_attachment().and_then(|()| match part.message() {
        Some(inner) => reader.within(|| read_message(inner, reader)),
        None if part.is_encoding_problem => Err(Unreadable::damaged("it is badly encoded or cut short")),
        None => reader.read(&Label { name, media_type }, &bytes),
    });
    match read {
        Ok(document) => {
            out.part = Some(title);
            out.embed(document)?;
        }
        Err(Unreadable::NoText) if is_picture => out.note(&format!("{title} is a picture without text.")),
        // Mail programs add empty pages between attachments.
        Err(Unreadable::NoText) if part.is_text() => out.note(&format!("{title} holds no text.")),
        Err(why) if is_banner => out.note(&format!("{title} was not read. {why}")),
        Err(why) => out.report(title, format!("was not read. {why}")),
    }
    Ok(())
}
