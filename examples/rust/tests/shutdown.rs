//! Conformance and a short campaign, with nothing installed but Rust.

use curfew_campaign::{Campaign, Fuzzing};
use curfew_harness::{Conformance, Implementation, Target};
use curfew_report::suite::{Grade, Result, Status};

const ADAPTER: &str = env!("CARGO_BIN_EXE_example-adapter");

fn runtime() -> Result<Target> {
    Implementation::adapter([ADAPTER]).open()
}

#[test]
fn it_conforms() -> Result<()> {
    let mut conformance = Conformance::default();
    conformance.runs = 2;
    let suite = conformance.run(&runtime()?, &curfew_corpus::built_in())?;
    suite.assert_holds();
    // What the adapter cannot express is skipped, so make sure that enough is left.
    assert!(suite.count(Grade::Pass) >= 20, "{suite}");
    Ok(())
}

#[test]
fn a_short_campaign_finds_nothing() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let mut fuzzing = Fuzzing::default();
    fuzzing.out = Some(folder.path().into());
    fuzzing.seed = Some(1);
    fuzzing.cases = Some(300);
    Campaign::open(fuzzing, Some(runtime()?))?.run()?.assert_holds();
    Ok(())
}

#[test]
fn both_find_out_a_wrapper_that_loses_the_status() -> Result<()> {
    let wrapper = ["sh", "-c", r#""$0" "$1"; exit 0"#, ADAPTER];
    let runtime = Implementation::adapter(wrapper).open()?;
    let cases = curfew_corpus::load(&["exit-code-minus-1"])?;
    let suite = Conformance::default().run(&runtime, &cases)?;
    assert_eq!(suite.status(), Status::Violation, "{suite}");

    let folder = tempfile::tempdir().unwrap();
    let mut fuzzing = Fuzzing::default();
    fuzzing.out = Some(folder.path().into());
    fuzzing.starters = cases;
    fuzzing.cases = Some(1);
    let suite = Campaign::open(fuzzing, Some(runtime))?.run()?;
    assert!(suite.to_string().contains("it was tried again, and failed again"), "{suite}");
    Ok(())
}
