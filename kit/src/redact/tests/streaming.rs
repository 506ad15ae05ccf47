use std::{
    cell::Cell,
    io::{self, Read, Write},
};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::{ALPHANUMERIC, BASE64, MASK, Redactor, assert_masked, masked::ASSIGNMENTS, provider_keys, random};
use crate::redact::scan::{REACH, Scan};

const KNOWN: [&str; 2] = ["blue fish/é", "tiger"];

fn copied(redactor: &Redactor, text: &str) -> (String, u32) {
    let mut output = Vec::new();
    let masks = redactor.copy(text.as_bytes(), &mut output).unwrap();
    (String::from_utf8(output).unwrap(), masks)
}

/// Secrets, the words that rules look for, and the punctuation that they step over.
fn fragment() -> impl Strategy<Value = String> {
    let words = "password|API_KEY|--token |key|Authorization: |Bearer |Cookie: a=|https://|bob:|@host|@tcp(|mysql -p|curl -u |\
                 密码|：|界|é|=|: | = |\"|'|\\\"|\\|\\n|\n|\r\n| |;|&|(|>|\x1b[0m|\x1b[|%20|+|.|hunter2|eyJ|sk-|:AA|value|MII|\
                 -----BEGIN |-----END |PRIVATE KEY-----|PRIVATE KEY|blue fish/é|tiger|[REDACTED]";
    prop_oneof![
        12 => select(words.split('|').map(str::to_owned).collect::<Vec<_>>()),
        1 => select(provider_keys(0)),
        1 => (0..99u64).prop_map(|seed| random(BASE64, 64, seed)),
    ]
}

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(fragment(), 0..24).prop_map(|fragments| fragments.concat())
}

/// Whole statements with secrets in them, side by side. Where a mask cuts a word in two, a second pass may mask more.
fn statements() -> impl Strategy<Value = String> {
    let secrets = [provider_keys(0), ["hunter2024", KNOWN[0], KNOWN[1]].map(String::from).to_vec()].concat();
    let parts = (select(ASSIGNMENTS.lines().collect::<Vec<_>>()), select(secrets), select(&["\n", "\r\n", " && "]));
    let statement = parts.prop_map(|(template, secret, end)| template.replace('§', &secret) + end);
    prop::collection::vec(statement, 1..6).prop_map(|statements| statements.concat())
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_keeps_its_lines_and_loses_its_known_values(text in text()) {
        let redactor = Redactor::new(KNOWN);
        let (clean, _) = copied(&redactor, &text);
        prop_assert_eq!(&clean, &*redactor.clean(&text));
        prop_assert_eq!(clean.matches('\n').count(), text.matches('\n').count());
        prop_assert!(!clean.contains(KNOWN[0]));
    }

    #[test]
    fn redacting_twice_changes_nothing(text in statements()) {
        let redactor = Redactor::new(KNOWN);
        let once = redactor.clean(&text);
        prop_assert_eq!(redactor.clean(&once), once);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_result_is_the_same_wherever_chunks_fall(texts in prop::collection::vec(text(), 20), chunk in 1..2000usize) {
        let redactor = Redactor::new(KNOWN);
        let unit = texts.concat() + "\n";
        let text = unit.repeat(3 * REACH / unit.len());
        let (mut scan, mut held, mut output) = (Scan::new(&redactor), Vec::new(), Vec::new());
        for bytes in text.as_bytes().chunks(chunk) {
            held.extend(bytes);
            let done = scan.advance(&held, &mut output).unwrap();
            held.drain(..done);
        }
        scan.finish(&held, &mut output).unwrap();
        prop_assert!(output == redactor.clean(&text).as_bytes());
    }
}

#[test]
fn copy_counts_the_masks_that_it_wrote() {
    let line = format!("{MASK} and {}\n", provider_keys(0)[0]);
    let (clean, masks) = copied(&Redactor::default(), &line.repeat(20_000));
    assert_eq!(masks, 20_000);
    assert!(clean == format!("{MASK} and {MASK}\n").repeat(20_000));
}

#[test]
fn a_secret_longer_than_a_chunk_is_one_mask() {
    let secret = random(ALPHANUMERIC, 700_000, 0);
    assert_masked(&Redactor::default(), &secret, ["TOKEN=§ next"]);
    let text = format!("{{\"password\":\"{secret}\"}}");
    assert!(copied(&Redactor::default(), &text) == (format!("{{\"password\":\"{MASK}\"}}"), 1));
}

#[test]
fn one_long_line_is_written_while_it_is_read() {
    struct Backlog<'a>(&'a Cell<usize>);
    impl Read for Backlog<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            buffer.fill(b'x');
            self.0.set(self.0.get() + buffer.len());
            assert!(self.0.get() < 1 << 20);
            Ok(buffer.len())
        }
    }
    impl Write for Backlog<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.set(self.0.get() - bytes.len());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let held = Cell::new(0);
    Redactor::default().copy(Backlog(&held).take(4 << 20), Backlog(&held)).unwrap();
    assert_eq!(held.get(), 0);
}
