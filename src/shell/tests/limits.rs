//! Lines that are built to be deep, wide or malformed. Each must come back, on a small stack.

use proptest::prelude::*;

use crate::{
    run::record::Dialect,
    shell::{Effects, Setting, Shell, Trace},
};

fn is_readable(line: &str, dialect: Dialect) -> bool {
    Trace::of(line, Shell::at("/w"), Setting { dialect, persistent: false, workspace: "/w", output: "" }).is_ok()
}

const NESTINGS: [(&str, &str); 29] = [
    ("( ", " )"),
    ("(", ")"),
    ("((", "))"),
    ("{ ", "; }"),
    ("$(", ")"),
    ("\"$(", ")\""),
    ("$((", "))"),
    ("$[", "]"),
    ("${a:-", "}"),
    ("${a:-\"", "\"}"),
    ("${a/", "}"),
    ("${a[", "]}"),
    ("a[", "]"),
    ("a=(", ")"),
    ("a=$((", "))"),
    ("{a,", "}"),
    ("@(", ")"),
    ("cat <(", ")"),
    ("if a; then ", "; fi"),
    ("if (a) { ", " }"),
    ("while a; do ", "; done"),
    ("case a in a) ", ";; esac"),
    ("f() { ", "; }; f; f"),
    ("! ", ""),
    ("[[ ! ", " ]]"),
    ("coproc ", ""),
    ("eval ", ""),
    ("nohup ", ""),
    ("for a in 1 2 3 4 5 6 7 8 9; do ", "; done"),
];

#[test]
fn deep_nesting_ends_with_or_without_its_closers() {
    let deep = || {
        for (open, close) in NESTINGS {
            for (depth, close) in [3, 6, 10, 40, 2400].into_iter().flat_map(|depth| [(depth, close), (depth, "")]) {
                let line = format!("{}cat .env {}", open.repeat(depth), close.repeat(depth));
                assert!(
                    is_readable(&line, Dialect::Bash) || Effects::of(&line, Dialect::Bash).prints_secret_file,
                    "{open}"
                );
            }
        }
        for (open, close) in [("(", ")"), ("& { ", " }"), ("\"$(", ")\""), ("if (a) { ", " }"), ("@{a=", "}")] {
            let line = format!("{}npm test{}", open.repeat(30_000), close.repeat(30_000));
            assert!(!is_readable(&line, Dialect::PowerShell), "{open}");
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(deep).unwrap().join().unwrap();
}

#[test]
fn lines_that_multiply_their_work_are_given_up() {
    let toggles: String = (0..40).map(|index| ["a && v", &index.to_string(), "=1; "].concat()).collect();
    for line in ["f() { f; f; }; f", &toggles, &"a;".repeat(200_000), &"a".repeat(600_000)] {
        assert!(!is_readable(line, Dialect::Bash), "{}", &line[..16]);
        assert!(Effects::of(&format!("{line} ls .env"), Dialect::Bash).prints_secret_file);
    }
}

#[test]
fn long_honest_lines_are_read() {
    let checks: String =
        (0..200).map(|index| ["grep -q x ", &index.to_string(), " && echo yes || echo no\n"].concat()).collect();
    let code = "if (a) { f(`${b}`, [[1], {c: (2)}]) } // it's 界\n".repeat(4000);
    for line in [checks, format!("cat > a.js <<'EOF'\n{code}EOF\nnpm test"), format!("a=x; {}", "a=$a$a; ".repeat(60))]
    {
        assert!(is_readable(&line, Dialect::Bash), "{}", &line[..16]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_line_that_can_not_be_read_is_never_read_only(
        line in r#"(<<|<<-|<<<|EOF|\n|\n| | | |\$\(|\$\{|\$|[(){}'"`\\;&|<>#@=\[\]\t界]|if |then |fi|cat |exit |a|\$\?|2>|''|""){0,14}"#,
    ) {
        for dialect in [Dialect::Bash, Dialect::PowerShell] {
            prop_assert!(is_readable(&line, dialect) || !Effects::of(&line, dialect).read_only);
        }
    }
}
