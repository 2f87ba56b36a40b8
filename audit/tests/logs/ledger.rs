//! Holds the audit against the live ledger, whose accounts are in the same logs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use shuffle_seal_audit::Verdict;

use crate::{Findings, text};

/// Of the reads by stages in which the ledger saw no reader stop early.
#[derive(Debug, Default)]
struct Share {
    decided: usize,
    all: usize,
}

fn compare(log: &str, share: &mut Share) {
    let mut accounts = BTreeMap::<u64, Vec<Value>>::new();
    for line in log.lines().filter(|line| line.contains(r#""kind":"account""#)) {
        let account: Value = serde_json::from_str(line).unwrap();
        accounts.entry(account["stageId"].as_u64().unwrap()).or_default().push(account);
    }
    for read in Findings::of(log).reads() {
        let of_stage = accounts.get(&read.stage.into()).map_or(&[][..], Vec::as_slice);
        let is_decided = !matches!(read.verdict, Verdict::Unknown(_));
        let ledger_objects = of_stage.iter().any(|account| account["verdict"] == "unbalanced");
        assert!(!is_decided || ledger_objects == (read.verdict == Verdict::Unbalanced), "{read:?} and {of_stage:?}");

        let stopped = |account: &Value| account["reason"].as_str().is_some_and(|reason| reason.contains("stopped"));
        if !of_stage.is_empty() && !of_stage.iter().any(stopped) {
            share.all += 1;
            share.decided += usize::from(is_decided);
        }
    }
}

#[test]
fn both_find_the_same_losses() {
    let mut share = Share::default();
    compare(&text("plugin-4.3.0.zstd"), &mut share);
    assert_eq!((share.decided, share.all), (4, 4));
}

#[test]
#[ignore = "make campaign-queries writes its logs"]
fn generated_queries_raise_no_alarm_and_are_nearly_all_decided() {
    let mut share = Share::default();
    for application in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/campaign-logs")).unwrap() {
        let path = application.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "zstd") {
            compare(&String::from_utf8(zstd::decode_all(&fs::read(path).unwrap()[..]).unwrap()).unwrap(), &mut share);
        }
    }
    println!("{share:?}");
    assert!(share.all > 0 && share.decided * 100 >= share.all * 97);
}
