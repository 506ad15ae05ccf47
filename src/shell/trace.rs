//! Every way a line can go, and what a given exit code proves.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Role, Writes, programs,
    state::{Fate, Flow, Shell, State, Status},
};

#[derive(Debug, Default)]
pub struct Trace {
    pub calls: Vec<Call>,
    /// What may be written, and at which step of the line.
    pub writes: Vec<(usize, Writes)>,
    /// It names a program that no path reaches, as in `true || npm test`.
    pub skips_commands: bool,
    /// Files that are redirected into a command.
    pub(super) reads: Vec<String>,
    /// Files with the literal text that goes into them.
    pub(super) texts: Vec<(String, String)>,
    pub(super) detaches: bool,
    /// Any failure that is not passed to `exit` is returned as 1, as `pwsh -Command` does.
    pub(super) flattens_codes: bool,
    pub(super) ends: Vec<State>,
}

/// One command of a line, without wrappers such as `timeout` or `bash -c`. Runs that look alike are one call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    /// The program and its arguments, in one spelling.
    pub words: Vec<String>,
    pub folder: String,
    /// The line, or an earlier one, chose the folder.
    pub moved: bool,
    pub environment: BTreeMap<String, String>,
    /// The text, file or command that it reads.
    pub input: Option<String>,
    /// What may have put something else in the program's place.
    pub shadows: BTreeSet<String>,
    /// It names a function of the shell, not a program.
    pub is_function: bool,
    pub role: Role,
    pub first_step: usize,
    pub last_step: usize,
    /// One path runs it more than once.
    pub repeats: bool,
    /// Tells apart the rounds of a loop over values that are not known.
    pub(super) round: usize,
}

impl Call {
    /// Calls with the same identity are runs of the same command.
    pub fn identity(&self) -> (&[String], &str, &BTreeMap<String, String>, Option<&str>) {
        (&self.words, &self.folder, &self.environment, self.input.as_deref())
    }

    pub fn is_test(&self) -> bool {
        self.role == Role::Program && programs::runs_tests(&self.words)
    }

    /// Such as `node -e …` or `python - <<EOF`.
    pub fn is_inline_script(&self) -> bool {
        programs::is_interpreter(&self.words[0])
            && (self.input.is_some() || self.words.iter().any(|word| word == "-c" || word == "-e"))
    }
}

#[derive(Debug)]
pub struct Proof {
    /// By the index of the call.
    pub fates: Vec<Fate>,
    /// The line's code of 1 may stand for any failure.
    pub flattened: bool,
}

impl Trace {
    /// None if no path ends in this code.
    pub fn proof(&self, code: i64) -> Option<Proof> {
        let mut proof = None;
        for end in self.ends_in(Some(code)) {
            let Proof { fates, flattened } =
                proof.get_or_insert_with(|| Proof { fates: vec![Fate::default(); self.calls.len()], flattened: false });
            *flattened |= self.is_flattened(end);
            for (index, (fate, call)) in fates.iter_mut().zip(&self.calls).enumerate() {
                let gave_the_code = end.status == Status::Of(index) && !call.repeats;
                *fate = *fate | if gave_the_code { Fate::FAILED_THE_LINE } else { end.fate(index) };
            }
        }
        proof
    }

    /// The shell that the next command finds, after this line ended in `code`. None if no path ends so.
    pub fn shell_after(&self, code: Option<i64>) -> Option<Shell> {
        let mut ends = self.ends_in(code);
        let mut shell = Shell::clone(&ends.next()?.shell);
        ends.for_each(|end| shell.meet(&end.shell));
        for value in shell.variables.values_mut() {
            // The calls that they name end with this trace.
            value.status = value.status.map(|status| if let Status::Of(_) = status { Status::Failure } else { status });
        }
        Some(shell)
    }

    fn ends_in(&self, code: Option<i64>) -> impl Iterator<Item = &State> {
        self.ends.iter().filter(move |end| match (code, end.status) {
            (None, _) => true,
            (Some(code), _) if self.is_flattened(end) => code == 1,
            (Some(code), Status::Code(own)) => code == own,
            (Some(code), Status::Of(_) | Status::Failure) => code != 0,
        })
    }

    fn is_flattened(&self, end: &State) -> bool {
        self.flattens_codes && end.flow != Flow::Exit && !end.status.passed()
    }
}
