use std::fs;
use std::path::Path;

use countersign_blocks::{Model, Readiness};

use super::hub::{Fault, Hub};
use crate::spec::QUANTISED;
use crate::status::Status;
use crate::{Embedded, ModelSpec};

fn prepare(hub: &Hub, folder: &Path) -> Result<(), String> {
    let (status, _watched) = Status::new();
    hub.installation(folder).prepare(&status).map(drop).map_err(|error| error.to_string())
}

fn leave_part(hub: &Hub, folder: &Path, bytes: &[u8]) {
    fs::create_dir_all(hub.spec.folder_in(folder)).unwrap();
    fs::write(hub.spec.folder_in(folder).join("model.safetensors.part"), bytes).unwrap();
}

#[test]
fn a_broken_download_resumes_at_once_or_on_the_next_attempt_and_happens_once() {
    let folder = tempfile::tempdir().unwrap();
    let hub = Hub::serve(&[Fault::HangUpAfter(1000), Fault::HangUpAfter(500), Fault::LoginPage]);
    assert!(prepare(&hub, folder.path()).unwrap_err().contains("could not be downloaded"));
    assert!(hub.spec.notice(folder.path()).is_some());
    prepare(&hub, folder.path()).unwrap();
    prepare(&hub, folder.path()).unwrap();
    assert_eq!(*hub.starts.lock(), [0, 1000, 1500, 1500]);
    assert_eq!(hub.spec.notice(folder.path()), None);
}

#[test]
fn a_server_that_ignores_the_range_starts_the_file_again() {
    let (folder, hub) = (tempfile::tempdir().unwrap(), Hub::serve(&[Fault::IgnoreRange]));
    leave_part(&hub, folder.path(), &hub.weights[..700]);
    prepare(&hub, folder.path()).unwrap();
    assert_eq!(*hub.starts.lock(), [700]);
}

#[test]
fn a_damaged_part_is_replaced_and_a_whole_one_is_used() {
    let hub = Hub::serve(&[]);
    for (part, starts) in [(&[9; 700][..], &[700, 0][..]), (&hub.weights, &[])] {
        let folder = tempfile::tempdir().unwrap();
        leave_part(&hub, folder.path(), part);
        prepare(&hub, folder.path()).unwrap();
        assert_eq!(std::mem::take(&mut *hub.starts.lock()), starts);
    }
}

#[test]
fn a_wrong_checksum_is_never_loaded_or_kept() {
    let (folder, hub) = (tempfile::tempdir().unwrap(), Hub::serve(&[Fault::FlipAByte]));
    assert!(prepare(&hub, folder.path()).unwrap_err().contains("model.safetensors has the wrong checksum"));
    prepare(&hub, folder.path()).unwrap();
    assert_eq!(*hub.starts.lock(), [0, 0]);
}

#[test]
fn damage_to_a_finished_folder_is_repaired() {
    let (folder, hub) = (tempfile::tempdir().unwrap(), Hub::serve(&[]));
    let own = hub.spec.folder_in(folder.path());
    prepare(&hub, folder.path()).unwrap();
    fs::write(own.join("tokenizer.json"), "{}").unwrap();
    prepare(&hub, folder.path()).unwrap();
    fs::File::options().write(true).open(own.join(QUANTISED)).unwrap().set_len(9000).unwrap();
    assert!(prepare(&hub, folder.path()).unwrap_err().contains("could not be loaded"));
    prepare(&hub, folder.path()).unwrap();
}

#[test]
fn too_little_memory_is_said_before_anything_is_downloaded() {
    let (folder, mut hub) = (tempfile::tempdir().unwrap(), Hub::serve(&[]));
    hub.spec.peak_memory_bytes = u64::MAX;
    assert!(prepare(&hub, folder.path()).unwrap_err().contains("of memory"));
    assert!(hub.starts.lock().is_empty());
}

#[tokio::test]
async fn two_that_share_a_folder_download_once() {
    let (folder, hub) = (tempfile::tempdir().unwrap(), Hub::serve(&[]));
    for model in [(); 2].map(|()| Embedded::start_from(hub.installation(folder.path()))) {
        assert_eq!(model.settled().await, Readiness::Ready);
    }
    assert_eq!(*hub.starts.lock(), [0]);
}

#[tokio::test]
async fn a_model_that_cannot_be_had_says_why() {
    let (folder, hub) = (tempfile::tempdir().unwrap(), Hub::serve(&[Fault::NotFound]));
    let model = Embedded::start_from(hub.installation(folder.path()));
    assert!(matches!(model.settled().await, Readiness::Unavailable(reason) if reason.contains("404")));
    let error = model.complete(&super::inference::request("Rules", "Hello")).await.unwrap_err();
    assert!(error.to_string().contains("404"));
}

#[test]
fn the_notice_gives_the_size_and_the_memory() {
    let folder = tempfile::tempdir().unwrap();
    let notice = ModelSpec::named("smollm2-1.7b-instruct").unwrap().notice(folder.path()).unwrap();
    assert!(notice.contains("3.4 GB download and needs 4.4 GB of memory"), "{notice}");
}
