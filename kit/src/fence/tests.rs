use std::{fs, io, path::Path};

use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

use super::{Fence, RelativePath, regular};

/// A fence around `run1`, beside `run1-other`.
fn fenced() -> (TempDir, Fence) {
    let top = tempfile::tempdir().unwrap();
    for (file, content) in [("run1/sub/日志 'a'.txt", "inside"), ("run1/a", "inside"), ("run1-other/a", "outside")] {
        let path = top.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let fence = Fence::open(&top.path().join("run1")).unwrap();
    (top, fence)
}

fn cause<T>(result: Result<T, super::FenceError>) -> String {
    result.err().map(|error| format!("{error:?}")).unwrap_or_default()
}

/// Checks the portable way of opening too.
fn assert_refused(fence: &Fence, path: &str, expected: &str) {
    assert_eq!(cause(fence.open_file(path)), expected, "{path}");
    assert_eq!(cause(fence.open_stepwise(Path::new(path)).and_then(regular)), expected, "{path}");
}

#[test]
fn a_typed_path_has_one_spelling() {
    for typed in ["a/b", "./a/b", r".\a\b", "a//./b/"] {
        assert_eq!(typed.parse::<RelativePath>().unwrap().as_str(), "a/b");
    }
    let refused = [("", "Empty"), ("./", "Empty"), ("a\0", "Nul"), ("a/../b", "ParentStep"), (r"..\b", "ParentStep")];
    let absolute = ["/a", r"\\host\a", r"C:\a", "c:a", "./C:/a"].map(|typed| (typed, "Absolute"));
    for (typed, expected) in refused.into_iter().chain(absolute) {
        assert_eq!(cause(typed.parse::<RelativePath>()), expected, "{typed}");
    }
}

#[test]
fn an_absolute_path_must_lie_below_the_root() {
    let (top, fence) = fenced();
    let relative = |path| fence.relative(top.path().join(path).to_str().unwrap());
    assert_eq!(relative("run1/sub/b").unwrap().as_str(), "sub/b");
    assert_eq!(cause(relative("run1-other/a")), "Outside");
    assert_eq!(cause(relative("run1/../run1-other/a")), "ParentStep");
}

#[test]
fn only_a_plain_file_is_opened() {
    let (top, fence) = fenced();
    assert_eq!(io::read_to_string(fence.open_file("sub/日志 'a'.txt").unwrap()).unwrap(), "inside");
    fs::hard_link(top.path().join("run1-other/a"), top.path().join("run1/hard")).unwrap();
    for (path, expected) in [("hard", "HardLink"), ("sub", "Folder"), ("none", "NotFound"), ("a/b", "NotFound")] {
        assert_refused(&fence, path, expected);
    }
    assert_eq!(cause(fence.open_file("sub/../a")), "ParentStep");
    assert_eq!(cause(fence.open_file(top.path().join("run1/a"))), "Absolute");
}

#[cfg(unix)]
#[test]
fn links_and_pipes_are_refused_without_waiting() {
    let (top, fence) = fenced();
    let root = top.path().join("run1");
    for (link, target) in [("out", "../run1-other/a"), ("in", "a"), ("dir", "sub"), ("dangling", "/none")] {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
        assert_refused(&fence, link, "Symlink");
        assert_eq!(fence.read_link(link).unwrap(), Path::new(target));
    }
    assert_refused(&fence, "dir/日志 'a'.txt", "Symlink");
    assert_eq!(cause(fence.names_in("dir")), "Symlink");
    assert!(std::process::Command::new("mkfifo").arg(root.join("pipe")).status().unwrap().success());
    assert_refused(&fence, "pipe", "Special");
    assert_refused(&fence, "pipe/a", "NotFound");
}

#[test]
fn no_typed_path_reaches_outside() {
    let (top, fence) = fenced();
    let top = top.path().to_str().unwrap();
    let parts =
        ["/", "\\", "..", ".", "a", "sub", "run1", "run1-other", "/run1", "/run1-other/a", "../", "C:", "\0", top];
    let typed = prop::collection::vec(prop::sample::select(parts.map(String::from).to_vec()), 0..6);
    let config = ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(parts in typed)| {
        let typed = parts.concat();
        let mut opened = vec![fence.open_file(&typed)];
        if let Ok(path) = fence.relative(&typed) {
            prop_assert_eq!(&path.as_str().parse::<RelativePath>()?, &path);
            prop_assert!(path.as_str().split('/').all(|name| !matches!(name, "" | "." | "..")));
            opened.push(fence.open_file(&path));
        }
        for file in opened.into_iter().flatten() {
            prop_assert_eq!(io::read_to_string(file)?, "inside");
        }
    });
}
