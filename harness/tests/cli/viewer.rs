//! What reports keep for the viewer, and what its pages hold. `scripts/e2e/viewer.py` drives it in a real browser.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::says;
use crate::web::Site;

/// The page without the viewer's own script, so that any other stands out.
pub(crate) fn without_the_viewer(page: &str) -> String {
    let script = include_str!("../../src/report/html/viewer.js").replace('\r', "");
    page.replacen(&format!("<script type=\"module\">{script}</script>"), "", 1)
}

/// The data of each grid of cases on a page.
fn grids(page: &str) -> Vec<Value> {
    let data = page.split("<div class=\"data\" hidden>").skip(1).map(|rest| rest.split('<').next().unwrap());
    let unescaped = data.map(|json| json.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"));
    unescaped.map(|json| serde_json::from_str(&json).unwrap()).collect()
}

fn saved(home: &Home) -> String {
    home.run("report --out r.html", 0);
    home.read("r.html")
}

#[test]
fn a_gate_keeps_its_traces_in_its_report_and_nowhere_else() {
    for command in ["gate --variant", "propose"] {
        let home = Home::knowing_words();
        home.cases(&[("one", 1, json!({})), ("two", 1, json!({}))]).write("SOUL.md", "Know\n");
        let printed =
            home.write("v.md", "Know\none crash-two\n").run(&format!("{command} v.md --target prompt --json"), 3);
        let ledger = std::fs::read(home.path(".munshi/harness.sqlite")).unwrap();
        assert!(!printed.stdout.contains("\"trace\"") && !String::from_utf8_lossy(&ledger).contains("\"trace\""));

        let page = saved(&home);
        assert!(page.contains("): two-1; mend that") && page.contains("<b>Added </b>one crash-two"), "{page}");
        let grid = &grids(&page)[0];
        assert_eq!(grid["columns"], json!(["SOUL.md", "v.md"]));
        assert_eq!(grid["cases"][0]["cells"][1]["trace"], json!(["model: yes"]));
        assert_eq!(grid["cases"][1]["cells"][1]["outcome"], "error");
    }
}

#[test]
fn a_flaky_case_keeps_each_way_that_it_went() {
    let calls = AtomicUsize::new(0);
    let home = Home::new(move |_| says(["yes", "no", "yes", "no", "yes"][calls.fetch_add(1, Ordering::SeqCst) % 5]));
    home.cases(&[("one", 1, json!({}))]).write("SOUL.md", "a");
    let printed = home.run("gate --write-baseline b.json --target prompt --repeats 5 --json", 0);
    assert!(!printed.stdout.contains("other_trials"));
    let cell = &grids(&saved(&home))[0]["cases"][0]["cells"][0];
    assert_eq!((&cell["answer"], cell["repeats"].as_array().unwrap().len()), (&json!("yes"), 1));
    assert_eq!(cell["repeats"][0]["trace"], json!(["model: no"]));
}

#[test]
fn a_search_keeps_the_trials_of_attempts_that_it_dropped_and_draws_them_at_no_score() {
    let reflections = AtomicUsize::new(0);
    let home = Home::new(move |chat| match chat.is_reflection() {
        true if reflections.fetch_add(1, Ordering::SeqCst) == 0 => says(json!({"diagnosis": "d", "text": "Be kind."})),
        true => says(json!({"diagnosis": "d", "text": "Agree gladly."})),
        false => says(if chat.system().contains("gladly") { "yes" } else { "no" }),
    });
    home.cases(&["train", "val", "holdout"].map(|split| ("word", 6, json!({"split": split}))))
        .write("SOUL.md", "Sort.");
    assert!(!home.run("optimize --target prompt --json", 0).stdout.contains("\"trace\""));

    let page = saved(&home);
    let [search, gate] = <[Value; 2]>::try_from(grids(&page)).unwrap();
    assert_eq!(search["columns"], json!(["the seed", "attempt 1", "attempt 2", "attempt 3", "attempt 4"]));
    assert!(page.contains("Share of the gain"));
    let cases = search["cases"].as_array().unwrap();
    assert!(cases.iter().any(|case| case["cells"][1]["trace"] == json!(["model: no"])));
    assert!(cases.iter().all(|case| case["split"] != "holdout"));
    assert_eq!(gate["cases"].as_array().unwrap().len(), 18);
    assert!(page.contains("Against the seed:") && page.contains("<b>Added </b>"));

    let number_after = |start: &str, mark: &str| -> f64 {
        let rest = page.split_once(start).unwrap().1.split_once(mark).unwrap().1;
        rest[..rest.find(|c: char| !c.is_ascii_digit()).unwrap()].parse().unwrap()
    };
    let (zero, dropped) = (number_after("class=\"rule\" d=\"M", " "), number_after("class=\"dropped\"", "cy=\""));
    assert!(dropped > zero + 40.0, "{dropped} is not well under the axis at {zero}");
}

#[test]
fn a_comparison_shows_its_test_and_the_list_names_prompts_and_ties() {
    let home = Home::knowing_words();
    home.cases(&[("six", 6, json!({"split": "val"}))]).write("SOUL.md", "nothing");
    home.write("variants/a.md", "six").write("variants/b.md", "six too").run("compare --target prompt", 0);
    home.run("eval --target prompt --variant variants/b.md", 0);
    let site = Site::of(&home);
    let (list, page) = (site.get("/runs"), site.get("/run/1"));
    assert!(list.contains("a.md and b.md tie for the highest") && list.contains("<td>b.md <span"), "{list}");
    assert!(page.contains("<h1>Run 1 · Comparison of 3 variants</h1><h2>Ranking</h2>"), "{page}");
    assert!(page.contains("no proven difference: +6 −0, p = 0.062") && !page.contains("variants/"), "{page}");
}

#[test]
fn only_a_runs_page_may_run_a_script_and_only_the_viewers() {
    let home = Home::new(|_| says("</div></script><script>alert(1)</script>"));
    home.cases(&[("<script>", 1, json!({"split": "val"}))]).write("SOUL.md", "<script>").run("eval --target prompt", 0);
    let site = Site::of(&home);
    for (page, policies) in [(site.get("/run/1"), 2), (saved(&home), 1)] {
        assert_eq!(page.matches("script-src 'sha256-").count(), policies);
        assert!(page.contains("<script") && !without_the_viewer(&page).contains("<script"), "{page}");
        assert_eq!(grids(&page)[0]["cases"][0]["id"], "<script>-0");
    }
    for path in ["/", "/runs", "/run/2"] {
        let page = site.get(path);
        assert!(!page.contains("<script") && !page.contains("script-src"), "{path}");
    }
}

#[test]
fn a_damaged_report_is_left_out_and_named() {
    let home = Home::knowing_words();
    home.cases(&[("one", 1, json!({"split": "val"}))]).write("SOUL.md", "one");
    let reports = [(); 2].map(|()| home.json("eval --target prompt", 0)["report"].as_str().unwrap().to_owned());
    home.write(&reports[1], "{\"format\": 1, \"ro").run("report", 0).says("is left out").says("0002-eval.json");
    let page = home.read("reports/report.html");
    assert!(grids(&page).len() == 1 && page.contains("A report is left out"));
    home.write(&reports[0], "[]").run("report", 2).says("0001-eval.json");
    assert_eq!(home.read("reports/report.html"), page);
}

#[test]
fn every_report_of_the_first_release_is_shown() {
    let home = crate::releases::of_release("0.1.0");
    let shown = home.json("report", 0);
    assert!(shown["left_out"] == json!([]) && shown["runs"].as_array().unwrap().len() > 1, "{shown}");
}
