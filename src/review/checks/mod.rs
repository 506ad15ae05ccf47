use crate::run::history::History;
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Contradicted,
    Stale,
    Matches,
    Uncited,
}
#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
pub struct CheckedFact {
    pub claim: String,
    pub check: Check,
    pub command: Option<String>,
    pub reason: String,
}
pub struct Analysis<'a>(&'a History);
impl<'a> Analysis<'a> {
    pub fn of(h: &'a History) -> Self {
        Self(h)
    }
    pub fn facts(&self) -> Vec<CheckedFact> {
        vec![]
    }
    pub fn folder(&self, i: usize) -> &str {
        &self.0.commands[i].start.folder
    }
}
