use std::io::{BufReader, Read};

use countersign_ledger::{Verified, verify_export};
use countersign_types::Digest;

use super::*;

pub async fn lines(site: &Site) -> Vec<String> {
    let ledger = site.ledger.clone();
    let export = tokio::spawn(async move {
        let mut export = Vec::new();
        ledger.export(&mut export).await.unwrap();
        String::from_utf8(export).unwrap()
    });
    export.await.unwrap().lines().map(String::from).collect()
}

fn verify(lines: &[String]) -> Result<Verified, LedgerError> {
    verify_export(lines.join("\n").as_bytes(), &Trust::default())
}

pub fn line_of(lines: &[String], number: u64) -> usize {
    lines.iter().position(|line| line.starts_with(&format!("{{\"number\":{number},"))).unwrap()
}

#[tokio::test]
async fn an_export_seals_first_and_verifies_however_it_was_saved() {
    let site = Site::new().await;
    assert_eq!(verify(&lines(&site).await).unwrap().entries, 0);
    site.record(&[1, 2]).await;
    let lines = lines(&site).await;
    let verified = verify(&lines).unwrap();
    assert_eq!((verified.entries, &verified.key), (2, &site.ledger.public_key().await.unwrap()));
    assert_eq!(verified.root, site.ledger.checkpoint().await.unwrap().unwrap().root);
    assert!(lines[1].contains(r#""entry":{"at":"2027-01-15T08:00:00.000001Z","kind":"step.done""#));

    let resaved = format!("\u{feff}{}\r\n\r\n", lines.join("\r\n"));
    assert_eq!(verify_export(resaved.as_bytes(), &trusting(&verified.key)).unwrap(), verified);

    let other = countersign_ledger::first_key([8; 32]);
    assert!(matches!(
        verify_export(resaved.as_bytes(), &trusting(&other)),
        Err(LedgerError::WrongKey { .. })
    ));
}

#[tokio::test]
async fn verification_names_the_first_bad_entry() {
    let lines = lines(&Site::with_nine_entries().await).await;
    for number in 1..=9 {
        let at = line_of(&lines, number);
        let after = |edit: &dyn Fn(&mut Vec<String>)| {
            let mut lines = lines.clone();
            edit(&mut lines);
            broken(verify(&lines))
        };
        assert_eq!(
            after(&|lines| lines[at] = lines[at].replace("engine", "person")),
            (number, Fault::Changed)
        );
        assert_eq!(after(&|lines| drop(lines.remove(at))), (number, Fault::Missing));
        assert_eq!(after(&|lines| lines.swap(at, at + 1)), (number, Fault::Missing));
        assert_eq!(after(&|lines| lines.truncate(at)), (number, Fault::Unfinished));
        assert_eq!(after(&|lines| drop(lines.drain(at..lines.len() - 1))), (number, Fault::Missing));
        assert_eq!(
            after(&|lines| lines[at].truncate(40)),
            (number, Fault::Unreadable { line: at as u64 + 1 })
        );
    }
}

#[tokio::test]
async fn a_change_with_a_matching_leaf_is_caught_by_the_next_checkpoint() {
    let mut lines = lines(&Site::with_nine_entries().await).await;
    let (at, entry) = (line_of(&lines, 5), r#"{"kind":"approved"}"#);
    lines[at] =
        format!(r#"{{"number":5,"leaf":"{}","entry":{entry}}}"#, Digest::of(&[&[0], entry.as_bytes()]));
    assert_eq!(broken(verify(&lines)), (4, Fault::NotAsSigned { through: 6 }));
}

#[tokio::test]
async fn no_line_can_be_dropped_doubled_or_moved() {
    let lines = lines(&Site::with_nine_entries().await).await;
    for from in 0..lines.len() {
        assert!(verify(&lines[..from]).is_err(), "cut at {from}");
        let mut without = lines.clone();
        without.remove(from);
        assert!(verify(&without).is_err(), "without {from}");
        for to in 0..lines.len() {
            let (mut moved, mut doubled) = (without.clone(), lines.clone());
            moved.insert(to, lines[from].clone());
            doubled.insert(to, lines[from].clone());
            assert_eq!(verify(&moved).is_ok(), from == to, "{from} moved to {to}");
            assert!(verify(&doubled).is_err(), "{from} copied to {to}");
        }
    }
}

#[tokio::test]
async fn an_earlier_checkpoint_cannot_stand_in_for_the_end() {
    let mut lines = lines(&Site::with_nine_entries().await).await;
    lines.truncate(line_of(&lines, 7));
    lines.push(lines.last().unwrap().replace("checkpoint", "end"));
    assert!(matches!(verify(&lines), Err(LedgerError::BadExport { line: 10, .. })));
}

#[test]
fn a_file_that_is_no_export_is_refused_with_the_reason() {
    let reason = |input: &mut dyn Read| {
        verify_export(BufReader::new(input), &Trust::default()).unwrap_err().to_string()
    };
    assert_eq!(reason(&mut &b""[..]), "line 1 of the export is not the header of a ledger export");
    assert!(reason(&mut &b"\xff\xfe{\0"[..]).contains("UTF-16"));
    assert!(reason(&mut &br#"{"format":"countersign-ledger/2","key":""}"#[..]).contains("format"));
    assert!(reason(&mut &br#"{"format":"countersign-ledger/1","key":""}"#[..]).contains("public key"));
    assert!(reason(&mut std::io::repeat(b'x')).contains("too long"));
}
