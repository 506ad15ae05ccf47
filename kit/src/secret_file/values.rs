/// The values in a secret file's text that are worth masking everywhere.
pub fn secret_values(text: &str) -> Vec<String> {
    text.lines()
        .filter_map(|line| line.split_once(['=', ':']))
        .map(|(_, value)| value.trim().trim_matches(['"', '\'', ',']))
        .filter(|value| value.len() >= 8 && value.contains(|c: char| c.is_ascii_digit()))
        .map(str::to_owned)
        .collect()
}
