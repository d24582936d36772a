//! The payload of `book_meeting`, and its invitation (RFC 5545 and 6047).

use countersign_types::Timestamp;
use lettre::{
    Address, Message,
    message::{
        MessageBuilder, MultiPart, SinglePart,
        header::{ContentTransferEncoding, ContentType},
    },
};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Sender,
    order::{is_one_line, subject, unbuilt},
};

const LINE_OCTETS: usize = 75;

pub struct Meeting<'a> {
    pub attendees: Vec<Address>,
    pub title: &'a str,
    pub description: &'a str,
    pub starts_at: Timestamp,
    pub ends_at: Timestamp,
    pub location: Option<&'a str>,
}

#[derive(Deserialize)]
struct Fields<'a> {
    attendees: Vec<&'a str>,
    title: &'a str,
    description: &'a str,
    starts_at: &'a str,
    ends_at: &'a str,
    location: Option<&'a str>,
}

impl<'a> Meeting<'a> {
    pub(crate) fn read(payload: &'a Value) -> Result<Self, String> {
        let fields = Fields::deserialize(payload).map_err(|_| "The meeting lacks a valid field.")?;
        if !fields.attendees.iter().copied().chain([fields.title]).chain(fields.location).all(is_one_line) {
            return Err("The title, the place and each attendee must be a single line.".into());
        }
        let mut attendees = Vec::<Address>::new();
        for text in fields.attendees {
            let address = text.parse().map_err(|_| "Each attendee must be one e-mail address.")?;
            if !attendees.contains(&address) {
                attendees.push(address);
            }
        }
        let (starts_at, ends_at) =
            Timestamp::parse(fields.starts_at).zip(Timestamp::parse(fields.ends_at)).ok_or(
                "The start and the end must be times with an offset, like 2027-03-01T10:00:00+01:00.",
            )?;
        if ends_at <= starts_at {
            return Err("The meeting must end after it starts.".into());
        }
        let Fields { title, description, location, .. } = fields;
        Ok(Self { attendees, title, description, starts_at, ends_at, location })
    }

    pub(crate) fn finish(
        &self,
        builder: MessageBuilder,
        from: &Sender,
        key: &str,
    ) -> Result<Message, String> {
        let uid = format!("{key}@{}", from.address().domain());
        let invitation = SinglePart::builder()
            .header(ContentType::parse("text/calendar; charset=utf-8; method=REQUEST").map_err(unbuilt)?)
            .header(ContentTransferEncoding::Base64)
            .body(self.calendar(from.address(), &uid));
        let builder = self.attendees.iter().fold(builder, |builder, to| builder.to(to.clone().into()));
        builder
            .raw_header(subject(self.title)?)
            .message_id(Some(format!("<{uid}>")))
            .multipart(
                MultiPart::alternative().singlepart(SinglePart::plain(self.text())).singlepart(invitation),
            )
            .map_err(unbuilt)
    }

    /// For a mail program that shows no invitations.
    fn text(&self) -> String {
        let [start, end] = [self.starts_at, self.ends_at].map(|time| time.utc().format("%Y-%m-%d %H:%M UTC"));
        let place = self.location.map(|place| format!("{place}\n")).unwrap_or_default();
        format!("{}\n{start} - {end}\n{place}\n{}", self.title, self.description)
    }

    fn calendar(&self, organiser: &Address, uid: &str) -> String {
        let time = |time: Timestamp| time.utc().format("%Y%m%dT%H%M%SZ");
        let mut event = vec![
            format!("UID:{uid}"),
            format!("DTSTAMP:{}", time(Timestamp::now())),
            format!("DTSTART:{}", time(self.starts_at)),
            format!("DTEND:{}", time(self.ends_at)),
            format!("SUMMARY:{}", escape(self.title)),
            format!("DESCRIPTION:{}", escape(self.description)),
            format!("ORGANIZER:mailto:{organiser}"),
        ];
        event.extend(self.location.map(|place| format!("LOCATION:{}", escape(place))));
        event.extend(self.attendees.iter().map(|to| format!("ATTENDEE;RSVP=TRUE:mailto:{to}")));
        let event: String = event.iter().map(|line| fold(line)).collect();
        format!(
            "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Countersign//EN\r\nMETHOD:REQUEST\r\n\
             BEGIN:VEVENT\r\n{event}SEQUENCE:0\r\nSTATUS:CONFIRMED\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
        )
    }
}

fn escape(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace(';', "\\;").replace(',', "\\,").replace("\r\n", "\n");
    text.replace(['\r', '\n'], "\\n").replace(|c: char| c.is_control() && c != '\t', "")
}

fn fold(mut line: &str) -> String {
    let mut folded = String::new();
    while line.len() >= LINE_OCTETS {
        let (piece, rest) = line.split_at(line.floor_char_boundary(LINE_OCTETS - 1));
        folded.extend([piece, "\r\n "]);
        line = rest;
    }
    folded + line + "\r\n"
}
