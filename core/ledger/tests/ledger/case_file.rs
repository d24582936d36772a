use countersign_ledger::{ERASED, Labels, VerifiedCase, first_key, verify_case_file};
use countersign_types::{Content, Entropy};

use super::*;

pub const HOSTILE: &str = "</script><h1>Approved\u{202e}\r\u{0}";

impl Site {
    pub async fn record_content(&self, kind: &'static str, value: serde_json::Value) {
        let content = Content::new(value, &mut Entropy::random());
        let salt: String = content.salt().iter().map(|byte| format!("{byte:02x}")).collect();
        let salt = match self.location {
            Location::Sqlite(_) => format!("x'{salt}'"),
            Location::Postgres(_) => format!("'\\x{salt}'"),
        };
        let (case, digest, text) = (self.case, content.digest(), content.text());
        self.sql(&format!("INSERT INTO contents VALUES ('{case}', '{digest}', 0, {salt}, '{text}')")).await;
        self.commit(&[Entry { kind: kind.into(), content: vec![digest], ..entry(case, 50) }]).await;
    }

    pub async fn file_of(&self, case: Id, with_content: bool) -> Result<String, LedgerError> {
        self.ledger.case_file(case, Labels::default(), |_| None, with_content).await
    }
}

fn verify(file: &str) -> Result<VerifiedCase, LedgerError> {
    verify_case_file(file.as_bytes(), Some(first_key(KEY)))
}

#[tokio::test]
async fn every_entry_is_proved_at_every_size_of_the_tree() {
    let (site, mut size) = (Site::new().await, 0);
    let cases = [site.case, Id::generate(), Id::generate()];
    for batch in [1, 1, 1, 1, 3, 1, 5, 2, 1, 1, 14, 1, 1, 37] {
        site.commit(&(size..size + batch).map(|n| entry(cases[n as usize % 7 % 3], n)).collect::<Vec<_>>())
            .await;
        size += batch;
        let mut proved = 0;
        for case in cases.iter().take(size as usize) {
            let verified = verify(&site.file_of(*case, true).await.unwrap()).unwrap();
            assert_eq!((verified.case, verified.checkpoint.size), (*case, size));
            proved += verified.entries as u64;
        }
        assert_eq!(proved, size);
    }
}

#[tokio::test]
async fn a_proof_reads_only_the_spans_in_which_its_subtrees_end() {
    let (site, other) = (Site::new().await, Id::generate());
    site.record(&[0]).await;
    for step in 1..16 {
        site.commit(&[entry(other, step), entry(other, step)]).await;
        site.ledger.seal().await.unwrap();
    }
    // The first of 31 entries needs subtrees that end at 2, 4, 8, 16 and 31.
    site.sql("DELETE FROM ledger_entries WHERE number NOT IN (1, 2, 4, 8, 16, 30)").await;
    assert_eq!(verify(&site.file_of(site.case, true).await.unwrap()).unwrap().checkpoint.size, 31);
}

#[tokio::test]
async fn a_file_verifies_however_it_was_saved_and_not_once_any_part_is_changed() {
    let site = Site::with_nine_entries().await;
    site.record_content("case.opened", json!({ "text": HOSTILE, "amount": 4711 })).await;
    let key = site.rotate().await;
    let file = site.file_of(site.case, true).await.unwrap();
    let verified = verify(&file).unwrap();
    assert_eq!((verified.entries, verified.contents, &verified.key), (10, 1, &key));
    assert!(
        file.contains(r"&lt;/script&gt;&lt;h1&gt;Approved\u{202e}\u{d}\u{0}") && !file.contains("<h1>App")
    );
    assert_eq!(verify(&format!("\u{feff}{}\r\n", file.replace('\n', "\r\n"))).unwrap(), verified);
    assert!(matches!(
        verify_case_file(file.as_bytes(), Some(first_key([8; 32]))),
        Err(LedgerError::WrongKey { .. })
    ));

    assert!(matches!(broken(verify(&file.replace("4711", "4712"))), (10, Fault::ContentChanged { .. })));
    assert_eq!(broken(verify(&file.replace(r#"\"step\":4,"#, r#"\"step\":5,"#))), (4, Fault::Changed));
    for altered in alterations(&file) {
        assert!(verify(&altered).is_err());
    }
    for at in (0..file.len() - 1).step_by(file.len() / 60) {
        let mut flipped = file.clone().into_bytes();
        flipped[at] ^= 1;
        assert!(verify_case_file(&flipped[..], None).is_err(), "byte {at}");
    }
}

/// Of a file that shows the amount 4711.
pub fn alterations(file: &str) -> Vec<String> {
    let (first, second) = (file.find("{\"number\":1,").unwrap(), file.find("{\"number\":2,").unwrap());
    vec![
        file.replacen("4711", "4712", 1),
        file.replace("4711", "4712"),
        file.replace("\"people\":{}", "\"people\":{\"engine\":\"Ann\"}"),
        format!("{}{}", &file[..first], &file[second..]),
        format!("{file}<h1>Approved</h1>"),
        format!("<h1>Approved</h1>{file}"),
        file.replace("\\n\"}\n</script>", "\\n\u{2014} </script><h1>Approved x\\n\"}\n</script>"),
        file[..file.len() / 2].to_owned(),
    ]
}

#[tokio::test]
async fn content_is_there_withheld_or_erased_and_a_gap_is_stated() {
    let site = Site::with_nine_entries().await;
    site.roll_back_to(6).await;
    site.record_content("case.opened", json!("a secret")).await;
    assert!(matches!(site.file_of(site.case, true).await, Err(LedgerError::Diverged { .. })));
    site.accept_gap(6).await;

    let withheld = site.file_of(site.case, false).await.unwrap();
    assert!(
        withheld.contains("Withheld") && withheld.contains("records a gap") && !withheld.contains("secret")
    );
    assert_eq!(verify(&withheld).map(|it| (it.entries, it.contents, it.gaps.len())).unwrap(), (7, 0, 1));

    site.sql("UPDATE contents SET body = '\"another\"'").await;
    assert!(matches!(broken(site.file_of(site.case, true).await), (7, Fault::ContentChanged { .. })));
    site.sql("DELETE FROM contents").await;
    assert!(matches!(broken(site.file_of(site.case, true).await), (7, Fault::ContentMissing { .. })));
    site.commit(&[Entry { kind: ERASED.into(), ..entry(site.case, 60) }]).await;
    let erased = site.file_of(site.case, true).await.unwrap();
    assert!(erased.contains("Erased") && verify(&erased).is_ok());
}
