use std::io::Write;

use shuffle_seal::Backend;

/// A back end that fails its check is passed over in silence, so a broken one has to show up here.
#[test]
fn every_back_end_that_the_cpu_has_passes_its_known_answer_check() {
    let mut runnable: Vec<_> = Backend::variants().collect();
    runnable.dedup_by_key(|backend| backend.name());
    assert_eq!(Backend::available().collect::<Vec<_>>(), runnable);

    let mut skipped = vec!["avx512", "avx2", "sse42", "neon"];
    skipped.retain(|&name| runnable.iter().all(|backend| backend.name() != name));
    let tested: Vec<_> = Backend::variants().collect();
    // Written past the harness's capture, so that every run says it.
    writeln!(std::io::stderr(), "tested: {tested:?}; skipped on this CPU: {skipped:?}").unwrap();
}

/// A run under emulation says in `EXPECTED_BACKEND` what its CPU model should get.
#[test]
fn the_best_back_end_is_selected() {
    let best = Backend::available().next().unwrap().name();
    let expected = std::env::var("EXPECTED_BACKEND").or(std::env::var("SHUFFLE_SEAL_BACKEND")).unwrap_or(best.into());
    assert_eq!(Backend::selected().unwrap().name(), expected);
}
