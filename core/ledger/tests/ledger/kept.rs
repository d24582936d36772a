//! Verifying with what an auditor kept: a key from before a rotation, and a checkpoint.

use countersign_ledger::{Checkpoint, Verified, first_key, verify_export};

use super::{export::lines, *};

/// The verdicts on the database and on its export, which must agree.
async fn verdict(site: &Site, trust: &Trust) -> Result<Verified, LedgerError> {
    let offline = verify_export(lines(site).await.join("\n").as_bytes(), trust);
    let summary = |result: &Result<Verified, LedgerError>| {
        result.as_ref().map(|it| (it.root, it.key.clone(), it.gaps.clone())).map_err(ToString::to_string)
    };
    assert_eq!(summary(&offline), summary(&site.ledger.verify_with(trust).await));
    offline
}

async fn keep(site: &Site) -> Trust {
    let note = site.ledger.checkpoint().await.unwrap().unwrap().note;
    let resaved = format!("\u{feff}{}\r\n", note.replace('\n', "\r\n"));
    Trust { key: Some(first_key(KEY)), checkpoint: Some(resaved.parse::<Checkpoint>().unwrap()) }
}

#[tokio::test]
async fn a_kept_checkpoint_shows_what_the_holder_of_the_key_and_the_witness_file_has_done() {
    let site = Site::with_nine_entries().await;
    let kept = keep(&site).await;
    site.record(&[10]).await;
    assert_eq!(verdict(&site, &kept).await.unwrap().entries, 10);

    site.roll_back_to(6).await;
    std::fs::remove_file(site.witness()).unwrap();
    assert!(matches!(verdict(&site, &kept).await, Err(LedgerError::Shorter { entries: 6, kept: 9 })));
    for steps in [&[7, 8, 99][..], &[10]] {
        site.record(steps).await;
        assert!(matches!(verdict(&site, &kept).await, Err(LedgerError::Rewritten { kept: 9 })));
    }
    assert!(verdict(&site, &Trust::default()).await.is_ok());

    let foreign = kept.checkpoint.unwrap().note.replace("countersign/", "other/").parse().ok();
    let foreign = Trust { key: None, checkpoint: foreign };
    assert!(matches!(verdict(&site, &foreign).await, Err(LedgerError::ForeignCheckpoint)));
    assert!("a key\n".parse::<Checkpoint>().is_err());
}

#[tokio::test]
async fn any_key_of_the_ledger_leads_to_the_latest() {
    let site = Site::new().await;
    let (other_node, mut keys) = (site.node("other.json").await, vec![first_key(KEY), site.rotate().await]);
    for step in 0..2 {
        site.record(&[step]).await;
        assert!(other_node.seal().await.unwrap().unwitnessed.is_none());
        keys.push(site.rotate().await);
    }
    site.record(&[9]).await;
    for key in &keys {
        assert_eq!(verdict(&site, &trusting(key)).await.unwrap().key, keys[3]);
    }
    assert_eq!(other_node.public_key().await.unwrap(), keys[3]);
    assert_eq!(other_node.verify().await.unwrap().entries, 6);

    let lines = lines(&site).await;
    for at in (0..lines.len()).filter(|&at| lines[at].starts_with("{\"handover\"")) {
        let (mut without, mut moved) = (lines.clone(), lines.clone());
        without.remove(at);
        moved.swap(at, at + 1);
        for altered in [without, moved] {
            assert!(verify_export(altered.join("\n").as_bytes(), &Trust::default()).is_err());
        }
    }

    // Whoever has the instance key but not the database can sign only with the first key.
    let forgery = Site::with_nine_entries().await;
    forgery.rotate().await;
    assert!(matches!(verdict(&forgery, &trusting(&keys[1])).await, Err(LedgerError::WrongKey { .. })));
}

#[tokio::test]
async fn a_handover_cannot_be_changed_or_deleted_in_sql() {
    for sql in [
        "DELETE FROM ledger_keys",
        "UPDATE ledger_keys SET size = 6",
        "UPDATE ledger_keys SET note = 'x' || note",
    ] {
        let site = Site::with_nine_entries().await;
        site.rotate().await;
        site.sql(sql).await;
        assert!(site.ledger.verify().await.is_err() && site.ledger.seal().await.is_err(), "{sql}");
    }
}

#[tokio::test]
async fn rotations_and_sealers_on_several_nodes_leave_one_chain() {
    let site = Site::new().await;
    let other = site.node("other.json").await;
    for step in 0..5 {
        site.record(&[step]).await;
        let (_, rotated, sealed) =
            tokio::join!(site.rotate(), other.rotate_key(Timestamp::now(), "command_line"), other.seal());
        assert!(rotated.is_ok() && sealed.unwrap().unwitnessed.is_none());
    }
    assert_eq!(verdict(&site, &trusting(&first_key(KEY))).await.unwrap().entries, 15);
}

#[tokio::test]
async fn a_recorded_gap_lets_the_ledger_verify_again_and_is_stated() {
    let site = Site::with_nine_entries().await;
    let early = keep(&site).await;
    site.rotate().await;
    site.record(&[11, 12]).await;
    site.ledger.seal().await.unwrap();
    let (late, bystander) = (keep(&site).await, site.node("bystander.json").await);
    bystander.seal().await.unwrap();

    site.roll_back_to(9).await;
    site.record(&[20]).await;
    assert!(matches!(
        site.ledger.rotate_key(Timestamp::now(), "").await,
        Err(LedgerError::Diverged { seen: 12 })
    ));
    site.accept_gap(9).await;

    let gaps = verdict(&site, &early).await.unwrap().gaps;
    assert_eq!((gaps.len(), gaps[0].entry, gaps[0].loss.reached()), (1, 11, Some(12)));
    assert!(matches!(verdict(&site, &late).await, Err(LedgerError::Lost { kept: 12, gap: 11 })));
    assert!(bystander.lost_checkpoint().await.unwrap().is_none());
    assert!(bystander.seal().await.unwrap().unwitnessed.is_none());

    // The gap excuses nothing later, its own removal least of all.
    site.roll_back_to(10).await;
    assert_eq!(site.ledger.lost_checkpoint().await.unwrap().unwrap().size, 11);
    assert!(bystander.verify().await.is_err());
}
