use std::{fs, io::ErrorKind, sync::Arc, thread};

use super::{JsonFile, Stamp, write_atomic};

#[test]
fn updates_through_separate_handles_are_all_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/count.json");
    let reader = JsonFile::<u32>::new(&path);
    assert_eq!(*reader.read().unwrap(), 0);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| JsonFile::<u32>::new(&path).update(|count| *count += 1).unwrap()));
        }
    });
    assert_eq!(*reader.read().unwrap(), 40);
}

#[test]
fn a_read_is_cached_until_the_file_changes() {
    let folder = tempfile::tempdir().unwrap();
    let [reader, writer] = [(); 2].map(|()| JsonFile::<u32>::new(folder.path().join("state.json")));
    for value in 1..10 {
        writer.update(|state| *state = value).unwrap();
        let read = reader.read().unwrap();
        assert_eq!(*read, value);
        writer.update(|_| ()).unwrap();
        assert!(Arc::ptr_eq(&read, &reader.read().unwrap()));
    }
    fs::remove_file(reader.path()).unwrap();
    assert_eq!(*reader.read().unwrap(), 0);
}

#[test]
fn an_unparsable_file_is_an_error_and_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let file = JsonFile::<Vec<u32>>::new(folder.path().join("state.json"));
    fs::write(file.path(), "[1,").unwrap();
    assert_eq!(file.read().unwrap_err().kind(), ErrorKind::InvalidData);
    assert_eq!(file.update(|list| list.push(2)).unwrap_err().kind(), ErrorKind::InvalidData);
    assert_eq!(fs::read_to_string(file.path()).unwrap(), "[1,");
}

#[test]
fn a_replacement_of_the_same_size_has_another_stamp_and_leaves_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let [first, second] = [b"one", b"two"].map(|content| {
        write_atomic(&path, content).unwrap();
        Stamp::of(&fs::metadata(&path).unwrap())
    });
    assert_ne!(first, second);
    assert_eq!((second.bytes(), fs::read_dir(&folder).unwrap().count()), (3, 1));
}

#[cfg(unix)]
#[test]
fn files_and_folders_are_the_owners_alone() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    JsonFile::<u32>::new(folder.path().join("a/b/state.json")).update(|state| *state = 1).unwrap();
    let mode = |path| fs::metadata(folder.path().join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["a", "a/b", "a/b/state.json", "a/b/state.json.lock"].map(mode), [0o700, 0o700, 0o600, 0o600]);
}
