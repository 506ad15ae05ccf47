//! What users stored with an earlier version opens whole.

use std::path::Path;

use serde_json::json;

use crate::{
    assert_has,
    stage::{Stage, column, copy},
};

#[test]
fn a_store_of_format_1_opens_and_its_run_goes_on() {
    let stage = Stage::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("__test__/fixtures/store-format-1"), &stage.home);
    let agent = stage.agent("stored");
    stage.agent("hidden");
    assert_eq!(stage.ids(), ["stored"]);
    let verification = stage.owner.verify(None, &|_, _| ()).unwrap();
    assert_eq!((verification.files, verification.damage.len()), (18, 0));

    let bundle = stage.bundle("stored");
    assert_eq!(
        (&bundle["report"], &bundle["runtime"]["title"]),
        (&json!("Mended the sum."), &json!("Scripted session"))
    );
    assert_eq!(column(&bundle["commands"], "exit_code"), ["1", "0", "0", "0", "0", "null"]);
    assert_eq!(stage.checks("stored"), ["stale", "not_run"]);
    assert_eq!(stage.changes("stored"), ["added .env", "modified add.sh", "deleted old.txt", "added started"]);
    for kind in ["sandbox_lifted", "turn_not_completed", "changed_outside_agent", "withheld"] {
        assert_ne!(stage.findings("stored", kind), "", "{kind}");
    }
    assert_has!(stage.text("stored", "changes.diff"), "-echo $(($1 - $2))\n+echo $(($1 + $2))\n+# 求和\n");
    assert_has!(stage.text("stored", "RUN.json"), "To show an approval");
    assert_has!(stage.text("stored", "attachments/test.sh"), "1 passed");

    agent.is_captured.set(false);
    agent.turn(&[]);
    agent.turn(&[]);
    agent.is_captured.set(true);
    agent.turn(&["true"]);
    assert_eq!(stage.bundle("stored")["run"], json!({ "last_turn": 3, "in_progress": false }));
}
