use std::{fs, path::Path};

use countersign_packages::{read_dir, read_embedded};
use include_dir::{Dir, DirEntry, File};

use crate::{example, loaded};

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
}

#[test]
fn a_folder_saved_on_windows_is_the_same_package() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in example() {
        write(folder.path(), &name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    for ignored in [".git/index", "templates/.DS_Store", "tests/scan.pdf"] {
        write(folder.path(), ignored, [0xff, 0]);
    }
    assert_eq!(loaded(read_dir(folder.path()).unwrap()).digest, loaded(example()).digest);
}

#[test]
fn files_that_cannot_be_part_of_a_package_are_named() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.txt", b"caf\xe9");
    write(folder.path(), "b.txt", vec![b'x'; (1 << 20) + 1]);
    let errors = read_dir(folder.path()).unwrap_err();
    let found: Vec<_> = errors.iter().map(|error| format!("{}: {}", error.file, error.message)).collect();
    assert_eq!(found, ["a.txt: the file is not UTF-8 text", "b.txt: the file is larger than 1 MiB"]);
    assert!(
        read_dir(&folder.path().join("absent")).unwrap_err().to_string().contains("cannot read the folder")
    );
}

#[cfg(unix)]
#[test]
fn links_work_only_within_the_package() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("package");
    write(outer.path(), "other.txt", "outside");
    write(&folder, "a.txt", "inside");
    let link = |target, name| std::os::unix::fs::symlink(target, folder.join(name)).unwrap();
    link("a.txt", "b.txt");
    assert_eq!(read_dir(&folder).unwrap()["b.txt"], "inside");
    link("../other.txt", "c.txt");
    assert!(read_dir(&folder).unwrap_err().to_string().starts_with("c.txt:1:1: error: this link leads out"));
    link(".", "again");
    assert!(read_dir(&folder).unwrap_err().to_string().contains("more than 2000 files"));
}

#[test]
fn an_embedded_folder_is_read_from_its_own_root() {
    const TESTS: &[DirEntry<'_>] = &[DirEntry::File(File::new("desk/tests/a.yaml", b"no"))];
    const DESK: &[DirEntry<'_>] =
        &[DirEntry::File(File::new("desk/a.yaml", b"yes\r\n")), DirEntry::Dir(Dir::new("desk/tests", TESTS))];
    assert_eq!(read_embedded(&Dir::new("desk", DESK)), [("a.yaml".to_owned(), "yes\n".to_owned())].into());
}
