//! How a shell call ended: from the host's structured value where there is one, and else inferred from its text.

use serde_json::Value;

use super::output::Output;
use crate::session::event::{JobEnd, ToolResult, take};

const PROMOTED_ENDING: &str = "read newer output with job_output, stop it with job_kill.";
const SPILL_NOTE: &str = "\n\n(Omitted ";
const SHELL_RESET_ENDING: &str = "with a fresh current directory and environment.";

/// As [`crate::run::record::Outcome`], before the signal's name is redacted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Exit {
    Code(i64),
    Killed(Option<String>),
    TimedOut,
    Cancelled,
    NeverRan,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Ended(Exit),
    /// It goes on as this job.
    Background(String),
}

#[derive(Debug)]
pub struct ShellResult {
    pub ending: Ending,
    pub inferred: bool,
    pub output: Output,
    pub folder: Option<String>,
    pub unsandboxed: bool,
    /// For a persistent shell, whether this call was its last.
    pub shell_reset: Option<bool>,
}

impl Exit {
    /// From a job's `exit code: 4` or `signal: SIGTERM`, either perhaps followed by `; …`.
    pub fn of_job(detail: &str) -> Self {
        let first = detail.split(';').next().unwrap_or_default();
        match first.split_once(": ") {
            Some(("exit code", code)) => code.parse().map_or(Self::Unknown, Self::Code),
            Some(("signal", signal)) => Self::Killed(Some(signal.to_owned())),
            _ if first == "killed before exit" => Self::Killed(None),
            _ => Self::Unknown,
        }
    }
}

impl ShellResult {
    /// `job` is the host's record of the call's process, if it ended before the call did.
    pub fn read(mut result: ToolResult, job: Option<&JobEnd>, in_background: bool, is_persistent: bool) -> Self {
        let folder = take(&mut result.value, "/cwd").or_else(|| take(&mut result.meta, "/cwd"));
        let mut read = match result.value.take() {
            _ if result.is_error => Self::failed(&result, job),
            Value::String(text) => Self::persistent(&text),
            value @ Value::Object(_) => Self::structured(value),
            _ if is_persistent => Self::persistent(&result.text),
            _ => Self::from_text(&result.text, job, in_background),
        };
        read.folder = folder;
        read
    }

    /// As an ACP engine told it. Its code counts only if it gave one, so success is never inferred from the text.
    pub fn reported(result: &ToolResult) -> Self {
        if result.is_error {
            return Self::failed(result, None);
        }
        let exit = result.meta["exitCode"].as_i64().map_or(Exit::Unknown, Exit::Code);
        let text = marker(&result.text, "[exit code: ").and_then(|(above, _)| above.strip_suffix('\n'));
        let output = Output { is_cut: result.meta["isCut"] == true, ..Output::text(text.unwrap_or(&result.text)) };
        Self { unsandboxed: true, ..Self::new(Ending::Ended(exit), false, output) }
    }

    fn new(ending: Ending, inferred: bool, output: Output) -> Self {
        Self { ending, inferred, output, folder: None, unsandboxed: false, shell_reset: None }
    }

    fn failed(result: &ToolResult, job: Option<&JobEnd>) -> Self {
        let exit = match result.error_code.as_deref() {
            Some("ABORTED") => Exit::Cancelled,
            Some("TOOL_TIMEOUT") => Exit::TimedOut,
            Some("TOOL_OUTCOME_UNKNOWN") => Exit::Unknown,
            // Another plugin can turn the result of a command that did run into an error.
            _ => job.map_or(Exit::NeverRan, |job| Exit::of_job(&job.detail)),
        };
        let printed = job.and_then(|job| Output::of_streams(job.output.clone()));
        Self::new(Ending::Ended(exit), false, printed.unwrap_or_else(|| Output::text(&result.text)))
    }

    fn structured(mut value: Value) -> Self {
        if let Some(job) = take(&mut value, "/jobId") {
            return Self::new(
                Ending::Background(job),
                false,
                Output::text(value["output"].as_str().unwrap_or_default()),
            );
        }
        let exit = match (take(&mut value, "/signal"), value["exitCode"].as_i64()) {
            _ if value["sandbox"]["runnerFailed"] == true => Exit::NeverRan,
            _ if value["timedOut"] == true => Exit::TimedOut,
            _ if value["aborted"] == true => Exit::Cancelled,
            (signal, _) if signal.is_some() || value["stopped"].is_string() => Exit::Killed(signal),
            (_, code) => code.map_or(Exit::Unknown, Exit::Code),
        };
        let unsandboxed = value["sandbox"]["mode"] == "danger-full-access";
        Self { unsandboxed, ..Self::new(Ending::Ended(exit), false, Output::of_streams(value).unwrap_or_default()) }
    }

    /// The host's markers are the last lines, with no line break after them. Success has none.
    fn from_text(text: &str, job: Option<&JobEnd>, in_background: bool) -> Self {
        if let Some(job) = text.strip_prefix("started background job ").filter(|_| in_background) {
            return Self::new(Ending::Background(job.trim().to_owned()), true, Output::default());
        }
        let (text, is_cut) = without_spill_note(text);
        if let Some((body, job)) = promotion(text).filter(|(_, named)| job.is_none_or(|job| job.job == *named)) {
            return Self::new(Ending::Background(job.to_owned()), true, Output::text(body));
        }
        let recorded = job.map(|job| Exit::of_job(&job.detail));
        let (mut body, mut exit) = (text, Exit::Code(0));
        if recorded != Some(Exit::Code(0)) {
            if let Some((rest, code)) =
                marker(body, "[exit code: ").and_then(|(rest, code)| Some((rest, code.parse().ok()?)))
            {
                (body, exit) = (rest, Exit::Code(code));
            } else if let Some((rest, signal)) = marker(body, "[killed by signal: ") {
                (body, exit) = (rest, Exit::Killed(Some(signal.to_owned())));
            }
            let above = if body.len() < text.len() { body.strip_suffix('\n').unwrap_or(body) } else { body };
            if let Some((rest, _)) = marker(above, "[timed out after ") {
                (body, exit) = (rest, Exit::TimedOut);
            }
        }
        let body = if body.trim_end() == "(no output)" { "" } else { body };
        let output = Output { is_cut: is_cut || body.contains("\n[output truncated; "), ..Output::text(body) };
        Self::new(Ending::Ended(recorded.unwrap_or(exit)), job.is_none(), output)
    }

    fn persistent(text: &str) -> Self {
        let reset = text.ends_with(SHELL_RESET_ENDING).then(|| text.rsplit_once('\n').map_or("", |(above, _)| above));
        let last = reset.unwrap_or(text);
        let code =
            |opening| marker(last, opening).and_then(|(body, code)| Some((body, Exit::Code(code.parse().ok()?))));
        let ended = if reset.is_some() {
            code("[shell exited: code ")
                .or_else(|| {
                    marker(last, "[shell killed by signal: ").map(|(body, it)| (body, Exit::Killed(Some(it.into()))))
                })
                .or_else(|| marker(last, "[Command timed out").map(|(body, _)| (body, Exit::TimedOut)))
        } else {
            code("[Command finished with exit code ").or_else(|| code("[exit code: "))
        };
        let (body, exit) = ended.unwrap_or((last, Exit::Unknown));
        let output = Output { is_cut: body.contains("<response clipped>"), ..Output::text(body) };
        Self { shell_reset: Some(reset.is_some()), ..Self::new(Ending::Ended(exit), true, output) }
    }

    /// The persistent PowerShell marks only failure.
    pub fn unmarked_means_success(&mut self) {
        if self.shell_reset == Some(false) && self.ending == Ending::Ended(Exit::Unknown) {
            self.ending = Ending::Ended(Exit::Code(0));
        }
    }
}

/// Splits off a last line of the form `<opening>value]`.
fn marker<'a>(text: &'a str, opening: &str) -> Option<(&'a str, &'a str)> {
    let start = text.rfind('\n').map_or(0, |at| at + 1);
    Some((&text[..start], text[start..].strip_prefix(opening)?.strip_suffix(']')?))
}

fn without_spill_note(text: &str) -> (&str, bool) {
    let note = text.rsplit_once(SPILL_NOTE).filter(|(_, note)| note.ends_with(')') && !note.contains('\n'));
    note.map_or((text, false), |(above, _)| (above, true))
}

fn promotion(text: &str) -> Option<(&str, &str)> {
    let (above, _) = text.strip_suffix(PROMOTED_ENDING)?.rsplit_once('\n')?;
    let (body, notice) = marker(above, "[still running after ")?;
    Some((body, notice.rsplit(' ').next()?))
}
