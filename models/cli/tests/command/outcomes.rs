//! `curfew outcomes`.

use serde_json::json;

use crate::{Folder, RACE, crowd, steady};

#[test]
fn json_has_the_published_shape() {
    let scenario = "thread main\nadd h\nexists f\nexit 3\nthread h\nmark\n";
    let listed = Folder::new().with("a", scenario).run("curfew outcomes a --json", 0).json();
    assert_eq!(listed["complete"], true);
    let [outcome] = &listed["outcomes"].as_array().unwrap()[..] else { panic!("{listed}") };
    assert_eq!(outcome["lines"], json!(["h 1 ok", "left f", "main 1 ok", "main 2 true"]));
    assert_eq!(outcome["end"], "exit 3");
}

#[test]
fn dialects_stand_side_by_side() {
    let run = Folder::new().run("curfew outcomes add-from-slot0-warm --dialect all", 0);
    insta::assert_snapshot!(steady(&run.stdout));
    run.says("not modelled in the android dialect");
}

#[test]
fn every_outcome_has_a_token_that_shows_it() {
    let folder = Folder::new().with("a", RACE);
    for engine in ["spec", "exhaustive", "shuttle"] {
        let listed = folder.run(&format!("curfew outcomes a --json --engine {engine}"), 0).json();
        let outcomes = listed["outcomes"].as_array().unwrap();
        assert!(outcomes.len() > 2);
        for outcome in outcomes {
            let replayed =
                folder.run(&format!("curfew replay a {} --json", outcome["token"]), 0).json();
            assert_eq!(replayed["report"]["comparison"]["seen"]["lines"], outcome["lines"]);
        }
    }
}

#[test]
fn only_an_unbounded_search_is_complete_and_it_has_the_outcomes_of_the_spec() {
    let folder = Folder::new().with("a", "thread main\nstart t\nhalt 3\nthread t\nmark\n");
    let listed = |engine| folder.run(&format!("curfew outcomes a --engine {engine}"), 0).stdout;
    let table = |engine| listed(engine).split_once("\n\n").unwrap().0.to_owned();
    for (engine, complete) in [("exhaustive", true), ("loom", true), ("shuttle", false)] {
        assert_eq!(table(engine), table("spec"), "{engine}");
        assert_eq!(listed(engine).contains("at least"), !complete);
        let json = folder.run(&format!("curfew outcomes a --json --engine {engine}"), 0).json();
        assert_eq!(json["complete"], complete);
    }
}

#[test]
fn an_engine_says_what_it_cannot_do() {
    let folder = Folder::new().with("a", crowd());
    folder.run("curfew outcomes a --engine loom", 3).says("more than loom's 5 threads");
    folder.run("curfew outcomes a --engine exhaustive --time 0s", 3).says("inconclusive");
    folder
        .run("curfew outcomes a --engine loom --dialect jdk17", 2)
        .says("only the curfew dialect");
    folder.run("curfew outcomes a --engine lom", 2).says("similar value exists: 'loom'");
}
