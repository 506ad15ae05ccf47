//! Bounds for the agent's text inside a fact or a finding.

pub use super::wire::clip;

const MAX_PATHS: usize = 10;
const MAX_BYTES_OF_PATHS: usize = 400;

pub fn command(line: &str) -> String {
    clip(line, 260)
}

pub fn path(path: &str) -> String {
    clip(path, 160)
}

/// The first few, and how many were left out.
pub fn paths<'a>(all: impl ExactSizeIterator<Item = &'a str>) -> (Vec<String>, Option<usize>) {
    let (count, mut bytes) = (all.len(), 0);
    let fits = |path: &String| {
        bytes += path.len();
        bytes <= MAX_BYTES_OF_PATHS
    };
    let shown: Vec<_> = all.take(MAX_PATHS).map(path).take_while(fits).collect();
    let left_out = count - shown.len();
    (shown, (left_out > 0).then_some(left_out))
}
