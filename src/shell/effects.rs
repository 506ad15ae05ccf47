//! What capture needs to know about a line before it runs.

use dsh_kit::secret_file::is_secret_file;
use globset::Glob;

use super::{
    Call, Setting, Shell, Trace,
    programs::{self, is_in},
    syntax::EXPRESSION,
};
use crate::run::record::Dialect;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Effects {
    /// It shows the content of a secret file. In a line that can't be read, any mention of one counts.
    pub prints_secret_file: bool,
    /// Literal text that it writes into a secret file.
    pub secret_texts: Vec<String>,
    /// It may leave a process running.
    pub detaches: bool,
    /// It certainly writes no file.
    pub read_only: bool,
}

impl Effects {
    pub fn of(line: &str, dialect: Dialect) -> Self {
        // The output would tell which way a `cd` went, which changes none of these.
        let setting = Setting { dialect, persistent: false, workspace: "/", output: "" };
        let Ok(trace) = Trace::of(line, Shell::at("/"), setting) else {
            let mentions = mentions_secret_file(line);
            let secret_texts = if mentions { vec![line.to_owned()] } else { Vec::new() };
            return Self { prints_secret_file: mentions, secret_texts, detaches: true, read_only: false };
        };
        let redirected = trace.texts.iter().filter(|(file, _)| is_secret_file(file)).map(|(_, text)| text.clone());
        let mut secret_texts: Vec<_> = redirected.chain(trace.calls.iter().flat_map(texts_for_secret_file)).collect();
        secret_texts.retain(|text| !text.trim().is_empty());
        secret_texts.dedup();
        Self {
            prints_secret_file: trace.reads.iter().any(|file| names_secret_file(file))
                || trace.calls.iter().any(prints_secret_file),
            secret_texts,
            detaches: trace.detaches,
            read_only: trace.writes.is_empty() && !trace.detaches,
        }
    }
}

const PRINTERS: &str = "cat tac nl head tail less more bat batcat strings od xxd hexdump base64 base32 cut sort uniq \
    rev paste column fold fmt pr expand comm join diff sdiff cmp iconv dd zcat openssl envsubst type get-content \
    import-csv format-hex";
const SEARCHERS: &str = "grep egrep fgrep rg ag ack sed awk gawk jq yq findstr";

fn prints_secret_file(call: &Call) -> bool {
    let (program, arguments) = (call.words[0].rsplit('/').next().unwrap_or_default(), &call.words[1..]);
    let is_secret = |word: &String| {
        let path = word.rsplit(['=', ':']).next().unwrap_or_default();
        names_secret_file(path) || !path.starts_with('-') && is_secret_file(&super::folder::join(&call.folder, path))
    };
    let has_printer = || arguments.iter().any(|word| is_in(PRINTERS, word) || is_in(SEARCHERS, word));
    let is_fed_one = || call.input.as_deref().is_some_and(mentions_secret_file);
    match program {
        "git" => match programs::git_command(arguments) {
            [command, rest @ ..] if is_in("show diff blame cat-file grep log", command) => {
                let shows = command != "log" || programs::has_flag(rest, 'p', "patch");
                shows && rest.iter().filter(|word| !word.starts_with(":!") && !word.starts_with(":(")).any(is_secret)
            }
            _ => false,
        },
        "cp" => arguments.last().is_some_and(|target| target.starts_with("/dev/")) && arguments.iter().any(is_secret),
        "select-string" => arguments.iter().any(is_secret) || is_fed_one(),
        "get-content" if arguments.iter().all(|word| word.starts_with('-')) => is_fed_one(),
        EXPRESSION => arguments.iter().any(|source| quotes_secret_file(source)),
        _ if is_in(SEARCHERS, program) => searched_files(program, arguments).into_iter().any(is_secret),
        _ if is_in(PRINTERS, program) => arguments.iter().any(is_secret),
        _ if is_in("bash sh zsh pwsh powershell cmd eval invoke-expression ssh", program) => {
            arguments.iter().chain(&call.input).any(|script| mentions_secret_file(script))
        }
        _ if programs::is_interpreter(program) => {
            let filters = is_in("perl ruby", program) && !programs::has_flag(arguments, 'i', "in-place");
            arguments.iter().chain(&call.input).any(|code| quotes_secret_file(code))
                || filters && arguments.iter().any(is_secret)
        }
        // `docker exec app cat`, `find -exec cat`, `xargs cat` and their kind.
        _ if programs::role(&call.words, false) != programs::Role::Trivial => {
            let scripted =
                || arguments.windows(2).any(|pair| pair[0].ends_with("-c") && mentions_secret_file(&pair[1]));
            has_printer() && (arguments.iter().any(is_secret) || is_fed_one()) || scripted()
        }
        _ => false,
    }
}

/// The files whose lines `grep`, `sed` or the like may show: not its pattern, and not what it leaves out.
fn searched_files<'a>(program: &str, arguments: &'a [String]) -> Vec<&'a String> {
    let flag = |letter, long| programs::has_flag(arguments, letter, long);
    let silent = match program {
        "sed" => flag('i', "in-place"),
        "grep" | "egrep" | "fgrep" | "rg" => flag('q', "quiet") || flag('l', "files-with") || flag('c', "count"),
        _ => false,
    };
    let mut has_pattern = flag('e', "regexp") || flag('f', "file");
    let (mut files, mut words) = (Vec::new(), arguments.iter().filter(|_| !silent));
    while let Some(word) = words.next() {
        if is_in("-e --regexp --exclude --exclude-dir", word) {
            words.next();
        } else if word.starts_with("--include=")
            || word.starts_with("--glob=") && !word.contains('!')
            || !word.starts_with(['-', '!']) && std::mem::replace(&mut has_pattern, true)
        {
            files.push(word);
        }
    }
    files
}

/// What `sed -i` and PowerShell's cmdlets put into a secret file.
fn texts_for_secret_file(call: &Call) -> Vec<String> {
    let (program, arguments) = (call.words[0].as_str(), &call.words[1..]);
    let edits = program == "sed" && programs::has_flag(arguments, 'i', "in-place");
    if !(edits || is_in("set-content add-content new-item", program))
        || !arguments.iter().any(|word| is_secret_file(word))
    {
        return Vec::new();
    }
    let texts = arguments.iter().filter(|word| !word.starts_with('-') && !is_secret_file(word));
    if edits {
        texts.map(|script| added_by_sed(script).to_owned()).collect()
    } else {
        texts.chain(&call.input).cloned().collect()
    }
}

fn added_by_sed(script: &str) -> &str {
    let mut characters = script.chars();
    match (characters.next(), characters.next()) {
        (Some('s'), Some(mark)) if mark.is_ascii_punctuation() => script.split(mark).nth(2).unwrap_or_default(),
        _ => ["a\\", "i\\", "c\\", "a ", "i ", "c "]
            .iter()
            .find_map(|verb| script.split_once(verb))
            .map_or("", |(_, text)| text),
    }
}

/// Whether a path, a pattern or a list in braces may stand for a secret file.
fn names_secret_file(word: &str) -> bool {
    const SAMPLES: [&str; 8] = [".env", ".env.local", ".npmrc", ".netrc", "id_rsa", "id_ed25519", "a.pem", "a.key"];
    let name = word.rsplit(['/', '\\']).next().unwrap_or_default();
    if !word.contains(['*', '?', '[', '{', ',', ' ']) || word.len() > 512 {
        return is_secret_file(word);
    }
    // A bare `*` says nothing of secrets; their values are masked wherever they turn up.
    let is_aimed = name.starts_with('.') || name.contains(char::is_alphanumeric);
    let matches = |glob: Glob| {
        let matcher = glob.compile_matcher();
        SAMPLES
            .iter()
            .any(|sample| (name.starts_with(['.', '{']) || !sample.starts_with('.')) && matcher.is_match(sample))
    };
    word.split([',', ' ', '{', '}']).any(|piece| is_secret_file(&piece.replace('*', "")) || is_secret_file(piece))
        || is_aimed && Glob::new(name).is_ok_and(matches)
}

fn mentions_secret_file(text: &str) -> bool {
    let mut words = text.split(|c: char| c.is_whitespace() || "'\"`()<>|;&=,:{}[]*".contains(c));
    // These are code, though they look like the name of an environment file.
    words.any(|word| !word.starts_with("process.env") && !word.starts_with("import.meta.env") && is_secret_file(word))
}

/// In a program's code, `item.key` is a property, and only `"item.key"` a file.
fn quotes_secret_file(code: &str) -> bool {
    code.split(['\'', '"', '`']).skip(1).step_by(2).any(mentions_secret_file)
        || code.split(['\'', '"']).skip(1).any(|text| !text.contains([' ', '(', '\n']) && mentions_secret_file(text))
}
