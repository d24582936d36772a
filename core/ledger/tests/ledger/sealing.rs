use futures_util::future::join_all;
use tokio::sync::mpsc;

use super::*;

#[tokio::test]
async fn entries_are_numbered_by_time_and_read_back_unchanged() {
    let site = Site::new().await;
    assert_eq!(site.ledger.checkpoint().await.unwrap(), None);
    assert_eq!(site.ledger.verify().await.unwrap().entries, 0);

    let other = Id::generate();
    site.record(&[4, 5]).await;
    site.commit(&[entry(other, 3), Entry { subject: None, ..entry(other, 6) }]).await;
    site.record(&[1, 2]).await;
    site.record(&[]).await;
    let unsealed = site.ledger.history(site.case).await.unwrap();
    assert_eq!(steps(&unsealed), [1, 2, 4, 5]);
    assert_eq!(unsealed[0], Recorded { number: None, entry: entry(site.case, 1) });
    assert_eq!(site.ledger.verify().await.unwrap().unsealed, 6);

    assert_eq!(site.ledger.seal().await.unwrap().entries, 6);
    site.record(&[7]).await;
    let numbers: Vec<_> =
        site.ledger.history(site.case).await.unwrap().iter().map(|entry| entry.number).collect();
    assert_eq!(numbers, [Some(1), Some(2), Some(4), Some(5), None]);
    assert_eq!(steps(&site.ledger.history(other).await.unwrap()), [3]);

    assert_eq!(steps(&site.ledger.recent(None, u64::MAX).await.unwrap()), [6, 5, 4, 3, 2, 1]);
    assert_eq!(steps(&site.ledger.recent(Some(5), 3).await.unwrap()), [4, 3, 2]);
    assert_eq!(site.ledger.recent(Some(1), 3).await.unwrap(), []);
    assert_eq!(site.ledger.recent(None, 0).await.unwrap(), []);

    let (checkpoint, verified) =
        (site.ledger.checkpoint().await.unwrap().unwrap(), site.ledger.verify().await.unwrap());
    assert_eq!((checkpoint.size, checkpoint.root), (verified.entries, verified.root));
    assert_eq!((verified.entries, verified.unsealed, verified.witnessed), (6, 1, Some(6)));
}

#[tokio::test]
async fn a_backlog_is_sealed_in_batches_and_equal_times_keep_their_order() {
    let site = Site::new().await;
    let mut batch = Batch::default();
    for step in 1..=4200 {
        site.ledger.record(&mut batch, &[Entry { at: Timestamp::default(), ..entry(site.case, step) }]);
    }
    site.store.commit(batch).await.unwrap();
    assert_eq!(site.ledger.seal().await.unwrap().entries, 4200);
    assert_eq!(site.location.execute("UPDATE ledger_checkpoints SET note = note").await.unwrap(), 2);
    assert_eq!(site.ledger.verify().await.unwrap().entries, 4200);
    assert_eq!(steps(&site.ledger.history(site.case).await.unwrap()), Vec::from_iter(1..=4200));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn rival_sealers_number_each_entry_once_while_it_is_read_and_verified() {
    let site = Site::new().await;
    // Two of the three share a witness file, as the server and the command line do.
    let nodes = [site.ledger.clone(), site.node("witness.json").await, site.node("other.json").await];
    let mut numbered = 0;
    for step in 1..=30 {
        site.record(&[step]).await;
        let sealers = nodes.clone().map(|node| tokio::spawn(async move { node.seal().await.unwrap() }));
        let (history, verified) = tokio::join!(site.ledger.history(site.case), site.ledger.verify());
        assert_eq!(steps(&history.unwrap()), Vec::from_iter(1..=step));
        assert!(verified.unwrap().entries >= step - 1);
        for sealed in join_all(sealers).await {
            let sealed = sealed.unwrap();
            assert!(sealed.unwitnessed.is_none(), "{sealed:?}");
            numbered += sealed.entries;
        }
    }
    assert_eq!(numbered, 30);
    for node in nodes {
        assert_eq!(node.verify().await.unwrap().witnessed, Some(30));
    }
}

#[tokio::test]
async fn a_forged_pending_row_is_never_signed_and_blocks_nothing() {
    let site = Site::new().await;
    site.record(&[1]).await;
    site.sql("UPDATE ledger_pending SET lines = replace(lines, 'engine', 'command_line')").await;
    site.record(&[2]).await;
    assert_eq!(steps(&site.ledger.history(site.case).await.unwrap()), [2]);
    assert!(matches!(site.ledger.verify().await, Err(LedgerError::Forged { rows: 1 })));

    let sealed = site.ledger.seal().await.unwrap();
    assert_eq!((sealed.entries, sealed.forged), (1, 1));
    assert_eq!(steps(&site.ledger.recent(None, 9).await.unwrap()), [2]);
    assert_eq!(site.ledger.seal().await.unwrap().forged, 0);
    assert!(matches!(site.ledger.verify().await, Err(LedgerError::Forged { rows: 1 })));
}

#[tokio::test]
async fn a_pending_row_that_is_not_utf8_blocks_nothing() {
    let site = Site::new().await;
    site.record(&[1]).await;
    site.sql(match site.location {
        Location::Sqlite(_) => "UPDATE ledger_pending SET lines = CAST(x'ff' AS TEXT)",
        Location::Postgres(_) => "UPDATE ledger_pending SET id = '\\xff'",
    })
    .await;
    site.record(&[2]).await;
    let sealed = site.ledger.seal().await.unwrap();
    assert_eq!((sealed.entries, sealed.forged), (1, 1));
}

#[tokio::test]
async fn a_pending_row_that_comes_back_is_not_numbered_again() {
    let site = Site::new().await;
    site.record(&[1]).await;
    site.sql("CREATE TABLE kept AS SELECT * FROM ledger_pending").await;
    site.ledger.seal().await.unwrap();
    site.sql("INSERT INTO ledger_pending SELECT * FROM kept").await;
    site.record(&[2]).await;
    assert_eq!(steps(&site.ledger.history(site.case).await.unwrap()), [1, 2]);
    assert_eq!(site.ledger.seal().await.unwrap().entries, 1);
    assert_eq!(site.ledger.verify().await.unwrap().entries, 2);
}

#[tokio::test]
async fn the_sealer_builds_only_on_what_it_signed() {
    let site = Site::with_nine_entries().await;
    site.record(&[10]).await;

    let stranger = Ledger::new(site.store.clone(), [8; 32], site.folder.path().join("stranger.json"));
    assert!(matches!(stranger.seal().await, Err(LedgerError::BadCheckpoint { size: 9 })));

    site.sql("UPDATE ledger_checkpoints SET frontier = (SELECT frontier FROM ledger_checkpoints WHERE size = 6) WHERE size = 9").await;
    assert!(matches!(site.ledger.seal().await, Err(LedgerError::BadCheckpoint { size: 9 })));

    site.sql("DELETE FROM ledger_checkpoints WHERE size = 9").await;
    assert_eq!(broken(site.ledger.seal().await), (7, Fault::Unsigned));
    assert_eq!(site.ledger.history(site.case).await.unwrap().last().unwrap().number, None);
}

#[tokio::test]
async fn the_background_sealer_finds_the_commits_of_other_processes_and_raises_alarms() {
    let site = Site::with_nine_entries().await;
    site.roll_back_to(6).await;
    let (node, (alarm, mut alarms)) = (site.node("witness.json").await, mpsc::unbounded_channel());
    let sealer = tokio::spawn(async move { node.keep_sealing(move |text| alarm.send(text).unwrap()).await });
    assert!(alarms.recv().await.unwrap().contains("does not continue from the 9 entries"));

    // Each forgery's alarm signals a round, and shows that the standing alarm is not repeated.
    for step in [10, 11] {
        let mut batch = Batch::default();
        site.ledger.record(&mut batch, &[entry(site.case, step)]);
        Ledger::new(site.store.clone(), [8; 32], site.witness()).record(&mut batch, &[entry(site.case, 99)]);
        site.store.commit(batch).await.unwrap();
        assert!(alarms.recv().await.unwrap().contains("did not write"));
        assert_eq!(steps(&site.ledger.recent(None, 1).await.unwrap()), [step]);
    }
    sealer.abort();
}
