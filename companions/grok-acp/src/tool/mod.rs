//! One tool call of an engine: gathered from its updates, and shown as the DSH tool whose card fits.

#[cfg(test)]
mod tests;

use agent_client_protocol::v1::schema::{
    ContentBlock, Diff, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolKind,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// The end of a longer output is kept.
const LONGEST_OUTPUT: usize = 1 << 20;

// ACP leaves raw input and output to each engine. These are the spellings in use.
const COMMAND: &[&str] = &["/command", "/cmd"];
const FOLDER: &[&str] = &["/workdir", "/cwd"];
const FILE: &[&str] = &["/file_path", "/filePath", "/target_file", "/path"];
const OLD_TEXT: &[&str] = &["/old_string", "/oldString"];
const NEW_TEXT: &[&str] = &["/new_string", "/newString", "/content"];
const BACKGROUND: &[&str] = &["/is_background", "/run_in_background", "/background"];
const EXIT_CODE: &[&str] = &["/exit_code", "/metadata/exit"];
const OUTPUT: &[&str] = &["", "/output", "/Content/content", "/message", "/error"];
/// Tools whose work goes on after they return.
const LINGERING: &[&str] = &["monitor", "scheduler_create", "schedulewakeup", "spawn_subagent", "workflow"];

/// A call of one of DSH's tools. DSH picks the card by the name.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Mirror {
    pub name: &'static str,
    pub arguments: Value,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub path: String,
    pub old_text: Option<String>,
    pub new_text: String,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub text: String,
    /// A command that ran is no error, whatever it returned.
    pub is_error: bool,
    /// Only as the engine reported it: "completed" is not zero.
    pub exit_code: Option<i64>,
    pub is_cut: bool,
    pub diffs: Vec<FileDiff>,
}

#[derive(Debug, Default)]
pub struct Tool {
    kind: Option<ToolKind>,
    status: ToolCallStatus,
    /// Grok gives the tool's name as the first title.
    name: Option<String>,
    title: String,
    location: Option<String>,
    input: Value,
    output: Value,
    text: String,
    printed: String,
    is_cut: bool,
    exit_code: Option<i64>,
    diffs: Vec<FileDiff>,
    /// Why it never ran.
    refusal: Option<String>,
    /// Why its end will not be heard.
    abandonment: Option<&'static str>,
}

impl Tool {
    /// Stands for a call whose card is closed, so that its output need not be kept.
    pub fn forgotten() -> Self {
        Self { status: ToolCallStatus::Completed, ..Self::default() }
    }

    pub fn merge(&mut self, ToolCallUpdate { fields, meta, .. }: ToolCallUpdate) {
        let was_over = self.is_over();
        self.kind = fields.kind.or(self.kind);
        self.status = fields.status.unwrap_or(self.status);
        self.name = self.name.take().or(fields.name).or_else(|| fields.title.clone());
        // Until the end, content is as likely a description as output.
        if self.is_over() && !was_over && self.output.is_null() && self.kind == Some(ToolKind::Execute) {
            self.text.clear();
        }
        if let Some(title) = fields.title {
            self.title = title;
        }
        if let Some(location) = fields.locations.and_then(|all| all.into_iter().next()) {
            self.location = Some(location.path.to_string_lossy().into_owned());
        }
        if let Some(input) = fields.raw_input {
            self.input = input;
        }
        if let Some(output) = fields.raw_output {
            self.output = output;
        }
        if let Some(content) = fields.content {
            self.take_content(content);
        }
        let meta = meta.map_or(Value::Null, Value::Object);
        self.printed.push_str(text_at(&meta, &["/terminal_output_delta/data", "/terminal_output/data"]).unwrap_or(""));
        self.exit_code = meta["terminal_exit"]["exit_code"].as_i64().or(self.exit_code);
        if self.printed.len() > 2 * LONGEST_OUTPUT {
            self.is_cut |= keep_end(&mut self.printed);
        }
    }

    fn take_content(&mut self, content: Vec<ToolCallContent>) {
        let (mut texts, mut diffs) = (Vec::new(), Vec::new());
        for part in content {
            match part {
                ToolCallContent::Content(part) => texts.push(text_of(part.content)),
                ToolCallContent::Diff(Diff { path, old_text, new_text, .. }) => {
                    let old_text = old_text.filter(|text| !text.is_empty());
                    diffs.push(FileDiff { path: path.to_string_lossy().into_owned(), old_text, new_text });
                }
                _ => {}
            }
        }
        self.text = texts.join("\n");
        if !diffs.is_empty() {
            self.diffs = diffs;
        }
    }

    pub fn kind(&self) -> ToolKind {
        self.kind.unwrap_or_default()
    }

    pub fn refuse(&mut self, reason: String) {
        self.refusal = Some(reason);
    }

    pub fn abandon(&mut self, reason: &'static str) {
        if !self.is_over() {
            self.abandonment = Some(reason);
        }
    }

    pub fn is_over(&self) -> bool {
        matches!(self.status, ToolCallStatus::Completed | ToolCallStatus::Failed)
            || self.refusal.is_some()
            || self.abandonment.is_some()
    }

    pub fn lingers(&self) -> bool {
        self.is_in_background() || self.name.as_ref().is_some_and(|name| LINGERING.contains(&&*name.to_lowercase()))
    }

    fn is_in_background(&self) -> bool {
        BACKGROUND.iter().any(|key| self.input.pointer(key) == Some(&Value::Bool(true)))
    }

    /// Whether enough is known to show it. A card's arguments can't change once it is shown.
    pub fn is_described(&self) -> bool {
        let has_input = self.input.as_object().is_some_and(|input| !input.is_empty());
        let is_running = self.status == ToolCallStatus::InProgress;
        self.is_over()
            || match self.kind {
                Some(ToolKind::Execute) => is_running || self.command().is_some(),
                Some(ToolKind::Edit) => !self.diffs().is_empty(),
                Some(_) => is_running || has_input,
                None => is_running,
            }
    }

    fn command(&self) -> Option<String> {
        match COMMAND.iter().find_map(|key| self.input.pointer(key))? {
            Value::String(line) => Some(line.clone()),
            Value::Array(words) => match &words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
                [_shell, "-c" | "-lc", line] => Some((*line).to_owned()),
                words => Some(words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")),
            },
            _ => None,
        }
    }

    fn file(&self) -> Option<&str> {
        self.location.as_deref().or_else(|| text_at(&self.input, FILE))
    }

    pub fn diffs(&self) -> Vec<FileDiff> {
        let from_input = || {
            let old_text = text_at(&self.input, OLD_TEXT).map(str::to_owned);
            Some(FileDiff { path: self.file()?.into(), old_text, new_text: text_at(&self.input, NEW_TEXT)?.into() })
        };
        if self.diffs.is_empty() && self.kind() == ToolKind::Edit {
            from_input().into_iter().collect()
        } else {
            self.diffs.clone()
        }
    }

    pub fn mirror(&self) -> Mirror {
        let input = |key| self.input[key].as_str().filter(|text: &&str| !text.trim().is_empty());
        let (name, arguments) = match (self.kind(), self.diffs().first()) {
            (ToolKind::Execute, _) => {
                let command = self.command().unwrap_or_else(|| self.title.clone());
                let mut arguments =
                    json!({ "command": command, "description": input("description").unwrap_or(&command) });
                if let Some(folder) = text_at(&self.input, FOLDER) {
                    arguments["workdir"] = folder.into();
                }
                ("bash", arguments)
            }
            (_, Some(FileDiff { path, old_text: Some(old), new_text })) => {
                ("edit", json!({ "file_path": path, "old_string": old, "new_string": new_text }))
            }
            (_, Some(FileDiff { path, new_text, .. })) => ("write", json!({ "file_path": path, "content": new_text })),
            (ToolKind::Read, _) if self.file().is_some() => ("read", json!({ "file_path": self.file() })),
            (ToolKind::Fetch, _) if input("url").is_some() => ("web_fetch", json!({ "url": input("url") })),
            _ if self.input["todos"].is_array() => ("todo_write", json!({ "todos": self.input["todos"] })),
            (ToolKind::Search, _) => ("grep", json!({ "pattern": input("pattern").unwrap_or(&self.title) })),
            _ => ("engine_tool", json!({ "description": self.title, "input": self.input })),
        };
        Mirror { name, arguments }
    }

    /// All that the user needs to decide on it, for when its card is not in view.
    pub fn particulars(&self) -> String {
        let marked = |mark, text: &str| text.lines().flat_map(|line| ["\n", mark, line]).collect::<String>();
        let show = |diff: &FileDiff| {
            let (old, new) = changed_lines(diff.old_text.as_deref().unwrap_or_default(), &diff.new_text);
            format!("{}{}{}", diff.path, marked("- ", old), marked("+ ", new))
        };
        match (self.kind(), self.diffs()) {
            (ToolKind::Execute, _) => self.subject(),
            (_, diffs) if !diffs.is_empty() => diffs.iter().map(show).collect::<Vec<_>>().join("\n"),
            _ if self.input.is_null() => format!("{}\n{}", self.title, self.text),
            _ => format!("{}\n{}", self.title, self.input),
        }
    }

    /// The command, the files, or else the title.
    pub fn subject(&self) -> String {
        let mut files: Vec<_> = self.diffs().into_iter().map(|diff| diff.path).collect();
        files.dedup();
        let command = self.command().filter(|_| self.kind() == ToolKind::Execute);
        command.unwrap_or_else(|| if files.is_empty() { self.title.clone() } else { files.join(", ") })
    }

    /// The plan that a request to leave plan mode carries.
    pub fn plan(&self) -> Option<&str> {
        self.input["plan"].as_str().filter(|_| self.kind() == ToolKind::SwitchMode)
    }

    pub fn outcome(&self) -> Outcome {
        if let Some(refusal) = &self.refusal {
            return Outcome { text: refusal.clone(), is_error: true, ..Outcome::default() };
        }
        let is_command = self.kind() == ToolKind::Execute;
        let told = [&self.printed, unfenced(&self.text)].into_iter().find(|text: &&str| !text.is_empty());
        let mut text = told.or_else(|| text_at(&self.output, OUTPUT)).unwrap_or_default().to_owned();
        let is_cut = keep_end(&mut text) || self.is_cut;
        if is_cut {
            text.insert_str(0, "[The start of the output is left out.]\n");
        }
        let unfinished = self.abandonment.or((!self.is_over()).then_some("It is still running."));
        if let Some(note) = unfinished {
            text = if text.is_empty() { format!("[{note}]") } else { format!("{text}\n[{note}]") };
        }
        let has_failed = self.status == ToolCallStatus::Failed || self.abandonment.is_some();
        if !is_command {
            return Outcome { text, is_error: has_failed, exit_code: None, is_cut, diffs: self.diffs() };
        }
        // Grok says 0 for as long as a command runs.
        let reported = self.exit_code.or_else(|| EXIT_CODE.iter().find_map(|key| self.output.pointer(key)?.as_i64()));
        let has_ended = unfinished.is_none() && !self.is_in_background() && self.output["timed_out"] != true;
        let exit_code = reported.filter(|code| has_ended && !(has_failed && *code == 0));
        // DSH's card reads the code from the last line, which output must not be able to imitate.
        let ending = match exit_code {
            Some(code) if code != 0 => format!("\n[exit code: {code}]"),
            None if has_failed => "\n[exit code: null]".to_owned(),
            _ if text.ends_with(']') => "\n".to_owned(),
            _ => String::new(),
        };
        Outcome { text: text + &ending, is_error: false, exit_code, is_cut, diffs: Vec::new() }
    }
}

/// A block as Markdown.
pub fn text_of(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => format!("[{}](<{}>)", link.name, link.uri),
        ContentBlock::Image(_) => "[an image, which can't be shown here]".to_owned(),
        _ => "[content that can't be shown here]".to_owned(),
    }
}

fn text_at<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| value.pointer(key)?.as_str())
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "-_./=:".contains(it));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Some engines send output as a Markdown code block.
fn unfenced(text: &str) -> &str {
    let inside = || {
        let (opening, rest) = text.split_once('\n')?;
        let (body, closing) = rest.rsplit_once('\n')?;
        (closing.len() >= 3 && closing.bytes().all(|it| it == b'`') && opening.starts_with(closing)).then_some(body)
    };
    inside().unwrap_or(text)
}

/// Both texts without the whole lines that they share at the start and at the end.
fn changed_lines<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    fn shared<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let start = shared(old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let (old, new) = (&old[start..], &new[start..]);
    let end = shared(old.split_inclusive('\n').rev().zip(new.split_inclusive('\n').rev()));
    (&old[..old.len() - end], &new[..new.len() - end])
}

/// Whether anything was dropped.
fn keep_end(text: &mut String) -> bool {
    let start = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_OUTPUT));
    text.drain(..start);
    start > 0
}
