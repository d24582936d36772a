use std::fs;

use countersign_blocks::{Body, Inbound, Incoming};
use tempfile::TempDir;

use super::*;

fn config(inbox: &str) -> Config {
    Config {
        inbox: Some(inbox.into()),
        character: Some("desk".into()),
        settle_seconds: 0,
        ..Config::default()
    }
}

fn setup() -> (TempDir, PathBuf, Files) {
    let data = TempDir::new().unwrap();
    let (inbox, files) = (data.path().join("in"), Files::new(config("in"), data.path()).unwrap());
    fs::create_dir(&inbox).unwrap();
    (data, inbox, files)
}

async fn poll(files: &Files, cursor: Option<&str>) -> (Vec<Incoming>, String) {
    let polled = files.channel().unwrap().poll(cursor).await.unwrap();
    let message = |event| if let Inbound::Message(message) = event { *message } else { unreachable!() };
    (polled.events.into_iter().map(message).collect(), polled.cursor.unwrap())
}

#[tokio::test]
async fn a_file_is_taken_once_it_is_still_and_moved_once_it_is_stored() {
    let (data, inbox, files) = setup();
    let path = inbox.join("a.pdf");
    fs::write(&path, "half").unwrap();
    assert_eq!(poll(&files, None).await.0, []);
    fs::write(&path, "the whole").unwrap();
    assert_eq!(poll(&files, None).await.0, []);
    let (taken, cursor) = poll(&files, None).await;
    let file = &taken[0].files[0];
    assert_eq!((file.media_type.as_str(), &file.body), ("application/pdf", &Body::Here(b"the whole".into())));

    let restarted = Files::new(config("in"), data.path()).unwrap();
    poll(&restarted, None).await;
    assert_eq!(poll(&restarted, None).await.0, taken, "not acknowledged, so offered again under its id");
    assert_eq!(poll(&restarted, Some(&cursor)).await.0, []);
    assert!(!path.exists());

    fs::write(&path, "another under that name").unwrap();
    poll(&restarted, Some(&cursor)).await;
    let (next, cursor) = poll(&restarted, Some(&cursor)).await;
    assert_ne!(next[0].id, taken[0].id);
    poll(&restarted, Some(&cursor)).await;
    assert_eq!(fs::read_dir(inbox.join("done")).unwrap().count(), 2);
}

#[cfg(unix)]
#[tokio::test]
async fn only_finished_files_within_the_folder_are_read() {
    let (data, inbox, files) = setup();
    let outside = data.path().join("outside");
    for path in
        [".a", "~$a.docx", "a.PART", "Thumbs.db"].map(|name| inbox.join(name)).iter().chain([&outside])
    {
        fs::write(path, "text").unwrap();
    }
    fs::write(inbox.join("empty.pdf"), "").unwrap();
    std::os::unix::fs::symlink(&outside, inbox.join("soft.txt")).unwrap();
    fs::hard_link(&outside, inbox.join("hard.txt")).unwrap();
    fs::File::create(inbox.join("large.pdf")).unwrap().set_len(33 << 20).unwrap();
    poll(&files, None).await;
    let (taken, cursor) = poll(&files, None).await;
    assert_eq!(taken.iter().map(|file| &file.text).collect::<Vec<_>>(), ["hard.txt", "large.pdf"]);
    assert!(taken.iter().all(|file| file.files.is_empty() && file.unreadable.is_some()));

    std::os::unix::fs::symlink(data.path(), inbox.join("done")).unwrap();
    assert!(files.channel().unwrap().poll(Some(&cursor)).await.unwrap_err().reason.contains("is a link"));
}

#[test]
fn the_inbox_needs_a_character_and_a_folder_of_its_own() {
    let data = TempDir::new().unwrap();
    for wrong in [config("."), config(""), config("outbox/"), Config { character: None, ..config("in") }] {
        assert!(matches!(Files::new(wrong, data.path()), Err(SetupError::Inbox(_))));
    }
}
