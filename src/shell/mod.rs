#[derive(Default)]
pub struct Effects {
    pub prints_secret_file: bool,
    pub secret_texts: Vec<String>,
    pub detaches: bool,
    pub read_only: bool,
}
impl Effects {
    pub fn of(_: &str, _: crate::run::record::Dialect) -> Self {
        Self::default()
    }
}
