use super::*;

async fn diverges(ledger: &Ledger) -> bool {
    matches!(ledger.seal().await.unwrap().unwitnessed, Some(LedgerError::Diverged { seen: 9 }))
}

const BACK_UP: &str = "CREATE TABLE kept_entries AS SELECT * FROM ledger_entries;
    CREATE TABLE kept_checkpoints AS SELECT * FROM ledger_checkpoints";
const RESTORE: &str = "DELETE FROM ledger_entries; INSERT INTO ledger_entries SELECT * FROM kept_entries;
    DELETE FROM ledger_checkpoints; INSERT INTO ledger_checkpoints SELECT * FROM kept_checkpoints";

#[tokio::test]
async fn a_rollback_stays_evident_after_the_ledger_has_grown_past_it() {
    let site = Site::with_nine_entries().await;
    site.sql(BACK_UP).await;
    site.roll_back_to(6).await;
    for step in 10..16 {
        site.record(&[step]).await;
        assert!(diverges(&site.ledger).await);
        assert!(site.ledger.verify().await.is_err());
    }
    assert_eq!(site.ledger.checkpoint().await.unwrap().unwrap().size, 12);
    let restarted = site.node("witness.json").await;
    assert!(matches!(restarted.verify().await, Err(LedgerError::Diverged { seen: 9 })));
    assert!(matches!(restarted.export(Vec::new()).await, Err(LedgerError::Diverged { seen: 9 })));

    // Putting the first history back would hide the six entries of the second.
    site.sql(RESTORE).await;
    assert!(diverges(&restarted).await);
    assert!(matches!(restarted.verify().await, Err(LedgerError::Diverged { seen: 9 })));
}

#[tokio::test]
async fn an_old_database_that_was_not_built_on_can_be_swapped_back() {
    let site = Site::with_nine_entries().await;
    site.sql(BACK_UP).await;
    site.roll_back_to(3).await;
    assert!(diverges(&site.ledger).await);
    site.sql(RESTORE).await;
    assert!(site.ledger.seal().await.unwrap().unwitnessed.is_none());
    assert_eq!(site.ledger.verify().await.unwrap().witnessed, Some(9));
}

#[tokio::test]
async fn a_fork_made_by_another_node_is_seen_even_with_the_witnessed_checkpoint_put_back() {
    let site = Site::with_nine_entries().await;
    site.sql(BACK_UP).await;
    site.roll_back_to(6).await;
    site.record(&[10, 11, 12, 13]).await;
    assert!(site.node("new.json").await.seal().await.unwrap().unwitnessed.is_none());
    assert!(matches!(site.ledger.verify().await, Err(LedgerError::Diverged { seen: 9 })));

    site.sql("INSERT INTO ledger_checkpoints SELECT * FROM kept_checkpoints WHERE size = 9").await;
    assert!(diverges(&site.ledger).await);
    assert_eq!(broken(site.ledger.verify().await), (7, Fault::NotAsSigned { through: 9 }));
}

#[tokio::test]
async fn a_damaged_witness_is_reported_and_kept_while_sealing_goes_on() {
    let site = Site::with_nine_entries().await;
    let saved = std::fs::read_to_string(site.witness()).unwrap();
    for damaged in [String::new(), saved.replace("\\n9\\n", "\\n3\\n")] {
        std::fs::write(site.witness(), &damaged).unwrap();
        site.record(&[10]).await;
        let sealed = site.ledger.seal().await.unwrap();
        assert!(sealed.entries == 1 && matches!(sealed.unwitnessed, Some(LedgerError::Witness { .. })));
        assert!(matches!(site.ledger.verify().await, Err(LedgerError::Witness { .. })));
        assert_eq!(std::fs::read_to_string(site.witness()).unwrap(), damaged);
    }
    std::fs::remove_file(site.witness()).unwrap();
    assert_eq!(site.ledger.verify().await.unwrap().witnessed, None);
    site.ledger.seal().await.unwrap();
    assert_eq!(site.ledger.verify().await.unwrap().witnessed, Some(11));
}
