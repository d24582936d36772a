//! `docs/verify.py`, which knows the formats only from `docs/ledger-formats.md`.

use std::process::Command;

use countersign_ledger::first_key;
use countersign_types::Digest;

use super::{
    case_file::{HOSTILE, alterations},
    export::{line_of, lines},
    *,
};

impl Site {
    /// What the script printed, as an error if it refused the file.
    fn script(&self, file: &str, key: &PublicKey, kept: Option<&str>) -> Result<String, String> {
        let save = |name: &str, text: &str| {
            std::fs::write(self.folder.path().join(name), text).unwrap();
            self.folder.path().join(name)
        };
        let mut command = Command::new(std::env::var("PYTHON").unwrap_or("python3".to_owned()));
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/verify.py"));
        command.arg(save("file", file)).arg(key.to_string()).args(kept.map(|note| save("kept", note)));
        let output = command.output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(!complaint.contains("Traceback"), "{complaint}");
        if output.status.success() { Ok(String::from_utf8(output.stdout).unwrap()) } else { Err(complaint) }
    }
}

#[tokio::test]
#[ignore = "needs Python with the package `cryptography`; PYTHON names it"]
async fn a_script_that_shares_no_code_accepts_our_files_and_rejects_altered_ones() {
    let site = Site::with_nine_entries().await;
    let lost = site.ledger.checkpoint().await.unwrap().unwrap().note;
    site.roll_back_to(6).await;
    let kept = site.ledger.checkpoint().await.unwrap().unwrap().note;
    site.accept_gap(6).await;
    site.record_content("case.opened", json!({ "text": HOSTILE, "amount": 4711 })).await;
    let (old, new) = (first_key(KEY), site.rotate().await);
    site.record(&[20, 21]).await;
    let (lines, file) = (lines(&site).await, site.file_of(site.case, true).await.unwrap());
    let export = lines.join("\n");

    for (file, count, kept) in [(&export, "11 entries", Some(&*kept)), (&file, "10 entries", None)] {
        let resaved = format!("\u{feff}{}\r\n", file.replace('\n', "\r\n"));
        for (file, key) in [(file, &old), (&resaved, &new)] {
            let said = site.script(file, key, kept).unwrap();
            assert!(said.contains(count) && said.contains("Entry 7 records a gap"), "{said}");
        }
        assert!(site.script(file, &first_key([8; 32]), None).unwrap_err().contains("trusted key"));
    }
    site.script(&site.file_of(site.case, false).await.unwrap(), &old, None).unwrap();
    assert!(site.script(&export, &old, Some(&lost)).unwrap_err().contains("kept checkpoint"));

    let (at, forged) = (line_of(&lines, 5), r#"{"kind":"approved"}"#);
    let forged =
        format!(r#"{{"number":5,"leaf":"{}","entry":{forged}}}"#, Digest::of(&[&[0], forged.as_bytes()]));
    let refusal = |edit: &dyn Fn(&mut Vec<String>)| {
        let mut lines = lines.clone();
        edit(&mut lines);
        site.script(&lines.join("\n"), &old, None).unwrap_err()
    };
    assert!(refusal(&|lines| lines[at] = lines[at].replace("engine", "person")).contains("entry 5"));
    assert!(refusal(&|lines| drop(lines.remove(at))).contains("entry 5"));
    assert!(refusal(&|lines| lines.swap(at, at + 1)).contains("entry 5"));
    assert!(refusal(&|lines| lines[at].clone_from(&forged)).contains("checkpoint"));
    assert!(refusal(&|lines| lines.truncate(at + 3)).contains("cut"));
    assert!(refusal(&|lines| lines.retain(|line| !line.starts_with("{\"handover"))).contains("signed"));
    for altered in alterations(&file) {
        site.script(&altered, &old, None).unwrap_err();
    }
}
