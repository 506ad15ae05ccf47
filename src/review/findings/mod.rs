#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
pub struct Finding {
    pub message: String,
}
pub fn observe(_: &crate::run::history::History, _: &super::checks::Analysis) -> Vec<Finding> {
    vec![]
}
