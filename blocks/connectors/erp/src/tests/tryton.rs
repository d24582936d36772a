use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use super::*;

#[tokio::test]
#[ignore = "installs and runs trytond"]
async fn a_real_tryton_keeps_the_books() {
    let folder = tempfile::tempdir().unwrap();
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/servers/tryton.sh"));
    let mut server = script.arg(folder.path()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next_line()
        .await
        .unwrap()
        .expect("trytond did not start");
    let (url, token) = line.split_once(' ').unwrap();
    let config = json!({"system": "tryton", "url": url, "token": token, "expense_account": "5.1.1", "tax_account": "6.3.6"});
    let erp = |more: Value| connect(with(config.clone(), more), client()).unwrap();
    let books = erp(json!({}));
    keeps_the_books(&books, "1").await;

    // Tryton itself refuses a date outside its fiscal years, and the draft does not stay.
    let found = done(&books, "find_supplier", &json!({"name": SUPPLIER}), "").await;
    let good = invoice(found.text("/suppliers/0/id").unwrap(), "B/1");
    let early = with(good.clone(), json!({"date": "2020-01-01"}));
    refused(&books, "post_invoice", &early, "b1", "It said").await;
    assert_eq!(look_up(&books, "create_invoice", &early, "b1").await, Finding::NotFound);

    for (key, value, cause) in
        [("token", "s3cret-old", "expired"), ("company", "Other", "`Other`"), ("tax_account", "0.0", "`0.0`")]
    {
        let erp = erp(json!({key: value}));
        assert!(erp.health().await.unwrap_err().contains(cause), "{key}");
        refused(&erp, "post_invoice", &good, "b2", cause).await;
    }
}
