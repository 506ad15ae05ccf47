use tempfile::TempDir;

use super::*;

/// `work` is the workspace, beside `work-other` and the engine's `plans`.
struct Disk {
    top: TempDir,
    workspace: PathBuf,
    profile: Profile,
}

impl Disk {
    fn new() -> Self {
        let top = tempfile::tempdir().unwrap();
        for folder in ["work", "work-other", "plans"] {
            fs::create_dir(top.path().join(folder)).unwrap();
        }
        fs::write(top.path().join("work-other/secret"), "outside").unwrap();
        let profile = Profile { plan_folder: Some(top.path().join("plans")), ..Profile::default() };
        Self { workspace: top.path().join("work"), top, profile }
    }

    fn with(&self, access: Access) -> Files<'_> {
        Files { workspace: &self.workspace, session: "s1", profile: &self.profile, access }
    }

    fn at(&self, path: &str) -> PathBuf {
        self.top.path().join(path)
    }

    #[track_caller]
    fn assert_refused(&self, path: &str, cause: &str) {
        let (files, path) = (self.with(Access::WorkspaceWrite), self.at(path));
        for error in [files.read(&path, None, None).unwrap_err(), files.write(&path, "x").unwrap_err()] {
            assert!(error.to_string().contains(cause), "{}: {error}", path.display());
        }
        assert_eq!(fs::read_dir(self.at("work-other")).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(self.at("work-other/secret")).unwrap(), "outside");
    }
}

#[test]
fn a_file_is_written_with_its_folders_and_read_by_lines() {
    let disk = Disk::new();
    let (files, path) = (disk.with(Access::WorkspaceWrite), disk.at("work/新/deep/a b.txt"));
    files.write(&path, "a much longer first version").unwrap();
    files.write(&path, "1\r\n2\r\n3").unwrap();
    let read = |line, limit| files.read(&path, line, limit).unwrap();
    assert_eq!([read(None, None), read(Some(2), Some(1)), read(Some(9), None)], ["1\r\n2\r\n3", "2\r\n", ""]);
}

#[test]
fn paths_that_leave_the_workspace_are_refused() {
    let disk = Disk::new();
    disk.assert_refused("work-other/secret", "outside the workspace");
    disk.assert_refused("work-other/new/file", "outside the workspace");
    disk.assert_refused("work/../work-other/secret", "`..`");
}

#[cfg(unix)]
#[test]
fn links_are_refused_even_when_they_dangle() {
    let disk = Disk::new();
    for (link, target) in [("file", "secret"), ("folder", ""), ("dangling", "new"), ("dangling-folder", "new")] {
        std::os::unix::fs::symlink(disk.at("work-other").join(target), disk.workspace.join(link)).unwrap();
    }
    for path in ["file", "folder/secret", "folder/new/file", "dangling", "dangling-folder/file"] {
        disk.assert_refused(&format!("work/{path}"), "symbolic link");
    }
    fs::hard_link(disk.at("work-other/secret"), disk.at("work/hard")).unwrap();
    disk.assert_refused("work/hard", "hard links");
}

#[test]
fn only_full_access_or_the_option_lifts_the_fence_and_neither_lifts_read_only() {
    let mut disk = Disk::new();
    let outside = disk.at("work-other/new/file");
    disk.with(Access::Full).write(&outside, "1").unwrap();
    disk.profile.allow_outside_workspace = true;
    disk.with(Access::WorkspaceWrite).write(&outside, "2").unwrap();
    assert!(matches!(disk.with(Access::ReadOnly).write(&outside, "3"), Err(FileError::ReadOnly)));
    assert_eq!(disk.with(Access::ReadOnly).read(&outside, None, None).unwrap(), "2");
}

#[test]
fn the_engine_reaches_this_sessions_plan_and_nothing_beside_it() {
    let disk = Disk::new();
    disk.with(Access::ReadOnly).write(&disk.at("plans/cwd/s1/plan.md"), "plan").unwrap();
    for path in ["plans/cwd/s2/plan.md", "plans/cwd/s1/log", "work-other/s1/plan.md", "plans/../work-other/s1/plan.md"]
    {
        disk.assert_refused(path, "outside the workspace");
    }
}

#[test]
fn an_edited_file_keeps_its_encoding() {
    let disk = Disk::new();
    let (files, path) = (disk.with(Access::WorkspaceWrite), disk.at("work/a.txt"));
    let saved: [(&[u8], &[u8]); 3] = [
        (b"\xef\xbb\xbf\xe4\xb8\xad\xe6\x96\x87", b"!"),
        (b"\xff\xfe\x2d\x4e\x87\x65", b"!\0"),
        (b"\xd6\xd0\xce\xc4", b"!"),
    ];
    for (bytes, added) in saved {
        fs::write(&path, bytes).unwrap();
        assert_eq!(files.read(&path, None, None).unwrap(), "中文");
        files.write(&path, "中文!").unwrap();
        assert_eq!(fs::read(&path).unwrap(), [bytes, added].concat());
    }
    assert!(matches!(files.write(&path, "🙂"), Err(FileError::Unencodable)));
    assert_eq!(files.read(&path, None, None).unwrap(), "中文!");
}

#[test]
fn binary_and_huge_files_are_refused() {
    let disk = Disk::new();
    let read = || disk.with(Access::ReadOnly).read(&disk.at("work/a"), None, None);
    let file = File::create(disk.at("work/a")).unwrap();
    file.set_len(8).unwrap();
    assert!(matches!(read(), Err(FileError::Binary)));
    file.set_len(LARGEST_FILE + 1).unwrap();
    assert!(matches!(read(), Err(FileError::TooLarge)));
}
