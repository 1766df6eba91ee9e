//! Files of cases, as people have them.

use munshi_agent::internal::import::Limit;
use proptest::prelude::*;
use serde_json::json;

use super::*;

fn load_all(files: &[(&str, &str)], columns: &Columns) -> Result<(Vec<Case>, String), Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let (cases, warnings) = load_with_warnings(&[folder.path().into()], columns, &Conventions::NONE)?;
    Ok((cases, warnings.into_iter().collect::<Vec<_>>().join("\n")))
}

fn load(name: &str, text: &str) -> Result<Vec<Case>, Error> {
    load_all(&[(name, text)], &Columns::default()).map(|(cases, _)| cases)
}

#[track_caller]
fn one(name: &str, text: &str) -> Case {
    let (mut cases, warnings) = load_all(&[(name, text)], &Columns::default()).unwrap();
    assert_eq!((cases.len(), warnings.as_str()), (1, ""), "{text}");
    cases.remove(0)
}

fn columns(names: Value) -> Columns {
    serde_json::from_value(names).unwrap()
}

#[test]
fn a_spreadsheet_reads_like_json_lines() {
    let json =
        load("a.jsonl", r#"{"id": 7, "tier": "easy", "pinned": true, "input": "a; b", "expect": {"code": "0901"}}"#)
            .unwrap();
    let csv = load("a.CSV", "\u{feff}My cases\r\nID;Tier;Pinned;Input;Expect;Notes\r\n7;EASY;TRUE;\"a; b\";\"{\"\"code\"\":\"\"0901\"\"}\";x\r\n").unwrap();
    let list = "[\n{\"id\": 7, \"tier\": \"easy\", \"pinned\": true,\n\"input\": \"a; b\", \"expect\": {\"code\": \"0901\"}}\n]";
    assert_eq!([csv[0].hash(), load("a.jsonl", list).unwrap()[0].hash()], [json[0].hash(), json[0].hash()]);
}

#[test]
fn a_case_past_a_limit_is_refused() {
    let with = |input: String| load("a.jsonl", &format!(r#"{{"id": "a", "expect": "y", "input": {input}}}"#));
    let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    assert!(with(nested(32)).is_ok());
    let long = format!("{:?}", "a".repeat(Limit::ROW_MB << 20));
    for (input, limit) in [(nested(32 + 1), "32 levels"), (nested(100_000), "127 levels"), (long, "5 MB")] {
        assert!(with(input).unwrap_err().to_string().contains(&format!("over the limit of {limit}")), "{limit}");
    }
}

#[test]
fn reports_every_bad_row() {
    let rows = [
        (r#"{"id": "a", "input": "x", "expect": "y"}"#, ""),
        (r#"{"id": "a", "input": "x", "expect": "y"}"#, "row 2: the duplicate id \"a\""),
        (r#"{"id": "b", "input": "x"}"#, "row 3: \"expect\" is missing"),
        (
            r#"{"id": "c", "input": "x", "expect": "y", "tire": "easy"}"#,
            "row 4: unknown key \"tire\"; did you mean \"tier\"?",
        ),
        (
            r#"{"id": "d", "input": "x", "expect": "y", "split": "tset"}"#,
            "row 5: split is \"tset\"; write train, val or holdout",
        ),
        (r#"{"id": "e", "input": "x", "expect": "y", "files": {"../x": ""}}"#, "row 6: the file \"../x\" is outside"),
        (r#"{"id": "f", "input": "x", "expect": {}}"#, "row 7: \"expect\" is empty"),
        ("{", "row 8: not one JSON object"),
        (r#"{"id": "g", "input": "x", "expect": "y", "scorer": "cmd:ls"}"#, "row 9: a case may not name a command"),
    ];
    let error = load("a.jsonl", &rows.map(|(row, _)| row).join("\n")).unwrap_err().to_string();
    rows.iter().for_each(|(_, problem)| assert!(error.contains(problem), "{error}"));
}

#[test]
fn every_format_and_usual_name_gives_the_same_case() {
    let first = one("a.jsonl", r#"{"input": "a, b", "expect": "no", "split": "holdout", "topic": "x"}"#);
    for (name, text) in [
        ("a.json", r#"[{"Question": "a, b", "Answer": "no", "Split": "test", "topic": "x"}]"#),
        (
            "a.json",
            r#"{"name": "n", "examples": [{"input": "a, b", "target": "no", "split": "test", "metadata": {"topic": "x"}}]}"#,
        ),
        ("a.json", "{\n\"text\": \"a, b\", \"label\": \"no\", \"split\": \"test\", \"topic\": \"x\"\n}"),
        ("a.csv", "My cases\nPrompt,Expected Output,split,topic\n\"a, b\",no,TEST,x\n"),
        ("a.tsv", "text\tlabel\tsplit\ttopic\na, b\tno\ttest\tx\n"),
        (
            "a.yaml",
            "base: &base {split: test, topic: y}\ntests:\n- <<: *base\n  question: a, b\n  expected: no\n  topic: x\n",
        ),
        ("a.yml", "---\nquery: a, b\nideal: no\nsplit: test\ntopic: x\n---\n"),
    ] {
        let case = one(name, text);
        assert_eq!((case.hash(), &case.vars), (first.hash(), &first.vars), "{text}");
    }
    assert_eq!((first.input_name, one("a.csv", "Text,label\na,b").input_name), (None, Some("Text".into())));
    for name in ["dev", "Validation", "val"] {
        assert_eq!(one("a.csv", &format!("text,label,split\na,b,{name}")).split, Split::Val);
    }
}

#[test]
fn a_cell_stays_as_it_was_written() {
    for text in ["007", "1.10", "no", "1e3", "123456789012345678901234567890", "2026-01-02", "True", "0x1F", "-0"] {
        let mut files = vec![
            ("a.csv", format!("input,expect,other\n{text},{text},{text}")),
            ("a.yaml", format!("- input: {text}\n  expect: {text}\n  other: {text}")),
        ];
        if serde_json::from_str::<Value>(text).is_ok() {
            files.push(("a.jsonl", format!(r#"{{"input": {text}, "expect": {text}, "other": {text}}}"#)));
        }
        for (name, file) in files {
            let case = one(name, &file);
            assert_eq!([&case.input, &case.expect, &case.vars["other"]], [text; 3], "{file}");
        }
    }
    assert_eq!(one("a.csv", "question,answer\n\"{\"\"a\"\":  1}\",b").input, r#"{"a":  1}"#);
    assert_eq!(one("a.tsv", "text\tlabel\n\"Stop\" she said\tb").input, "\"Stop\" she said");
    assert_eq!(one("a.tsv", "text\tlabel\n\"\"\"Stop\"\"\nshe said\"\tb").input, "\"Stop\"\nshe said");
    assert_eq!(one("a.csv", "label, text\nb, a").input, "a");
    let nested = one("a.yaml", "- input: {price: 1.10}\n  expect: b");
    assert_eq!((&nested.input, &*nested.input_as_written()), (&json!({"price": 1.1}), &json!({"price": "1.10"})));
}

#[test]
fn a_case_of_the_first_release_keeps_its_hashes_and_still_arrives_as_written() {
    let chat = r#"[{"role": "user", "content": "a"}]"#;
    let object = r#"{"b": 1.10,  "a": 2}"#;
    for (cell, first_reading) in [("  a ", json!("a")), (object, json!({"b": 1.1, "a": 2})), (chat, json!(chat))] {
        let file = format!("id,input,expect,question,checks\nx,\"{}\", y ,q,by eye", cell.replace('"', "\"\""));
        let (now, then) = (one("a.csv", &file), case(json!({"id": "x", "input": first_reading, "expect": "y"})));
        assert_eq!((now.hash(), now.content_hash()), (then.hash(), then.content_hash()));
        assert_eq!((now.input_text().as_str(), now.input.is_array()), (cell, cell == chat));
    }
    let number = one("a.jsonl", r#"{"id": 1.50, "input": 1.10, "expect": 2.50}"#);
    assert_eq!(number.hash(), case(json!({"id": "1.5", "input": 1.1, "expect": 2.5})).hash());
    assert_eq!(number.input_text(), "1.10");
}

#[test]
fn an_id_follows_from_the_content_and_copies_share_a_split() {
    let named =
        |text: &str| -> Vec<_> { load("a.csv", text).unwrap().into_iter().map(|case| (case.id, case.group)).collect() };
    let few = named("index,text,label,topic\n0,a b,x,\n1,a b,x,c");
    let more = named("Topic,label,text,index\nc,x,a b,0\n,y,A  b,1\n,x,a b,2\n,x,a b,3\n,x,d,4");
    assert_eq!([&more[2], &more[0]], [&few[0], &few[1]]);
    assert_eq!(more[3].0, format!("{}-2", few[0].0));
    assert!(more[..4].iter().all(|(_, group)| *group == few[0].1) && more[4].1 != few[0].1);
    assert_eq!((few[0].0.as_str(), few[0].1.as_str()), ("case-4206811ba220", "input-c8687a08aa5d"));
}

#[test]
fn ordinary_columns_are_variables() {
    let names = "context,topic,title,type,time,text,table,score,aspect,file,course,check,chunks,timer";
    let case = one("a.csv", &format!("input,expect,{names}\na,b, c "));
    assert_eq!(case.vars.keys().cloned().collect::<Vec<_>>().join(","), names);
    assert_eq!([&case.vars["context"], &case.vars["topic"]], [" c ", ""]);
}

#[test]
fn named_columns_beat_the_usual_ones() {
    let named = columns(
        json!({"input_column": ["q", "source"], "expect_column": "text", "id_column": "n", "split_column": "fold"}),
    );
    let files =
        [("a.csv", "n,q,source,text,fold,label\n7,a,,b,dev,c"), ("b.jsonl", r#"{"input": "x", "expect": "y"}"#)];
    let (cases, _) = load_all(&files, &named).unwrap();
    let Case { id, input, expect, split, vars, .. } = &cases[0];
    assert_eq!(
        json!([id, input, expect, split, vars]),
        json!(["7", {"q": "a", "source": ""}, "b", "val", {"label": "c"}])
    );

    let nested = [("a.json", r#"[{"fields": {"body": "a"}, "answer": "{\"b\": 1}"}]"#)];
    let (cases, _) = load_all(&nested, &columns(json!({"input_column": "fields.body"}))).unwrap();
    assert_eq!(json!([cases[0].input, cases[0].input_name, cases[0].expect]), json!(["a", "body", {"b": 1}]));

    for (names, problem) in [
        (json!({"split_column": "flod"}), "no case has the column \"flod\"; check --split-column"),
        (json!({"input_column": ["input", "z"]}), "there is no column \"z\""),
    ] {
        let error = load_all(&files[1..], &columns(names)).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn two_candidates_are_never_chosen_between_in_silence() {
    let (cases, warnings) = load_all(&[("a.csv", "text,question,answer\na,b,c")], &Columns::default()).unwrap();
    assert!(
        cases[0].input == "b" && cases[0].vars["text"] == "a" && warnings.contains("question is used"),
        "{warnings}"
    );
}

#[test]
fn earlier_messages_and_checks_are_read_and_hashed() {
    let json = r#"{"input": "a", "earlier": ["b", {"role": "user", "content": "c"}], "checks": [{"scorer": "contains", "expect": 1.10}]}"#;
    let csv = "input,expect,earlier,checks\na,,\"[\"\"b\"\", \"\"c\"\"]\",\"[{\"\"scorer\"\": \"\"contains\"\", \"\"expect\"\": \"\"1.10\"\"}]\"";
    let case = one("a.jsonl", json);
    assert_eq!((case.hash(), &case.expect), (one("a.csv", csv).hash(), &Value::Null));
    for changed in [json.replace("\"b\"", "\"z\""), json.replace("1.10", "2.10")] {
        assert_ne!(one("a.jsonl", &changed).content_hash(), case.content_hash());
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cure() {
    let bomb: String = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
    for (name, text, problem) in [
        (
            "a.csv",
            "q,a\n1,2\n3,4",
            "\"input\" is missing (the other columns are q, a); add it, or name its column with --input-column",
        ),
        ("a.csv", "text,label,target\n1,2,3", "label, target could be \"expect\"; choose with --expect-column"),
        ("a.csv", "text,Text,label\n1,2,3", "two columns are headed \"text\""),
        ("a.csv", "text,label\n1,2,3", "row 2: \"3\" is under no heading"),
        ("a.csv", "text,label\n ,2", "\"text\" is missing or empty"),
        ("a.csv", "text,label,spilt\n1,2,val", "did you mean \"split\"?"),
        ("a.csv", "text,label,check\n1,2,[]", "did you mean \"checks\"?"),
        ("a.csv", "text,label,tier\n1,2,gold", "rename it or put it under `metadata`"),
        ("a.jsonl", r#"{"input": "a", "target": [" "]}"#, "lists no answer"),
        ("a.csv", "text,checks\n1,[]", "every case needs it, or checks"),
        ("a.csv", "text,label,earlier\n1,2,[oops", "earlier is not a JSON list"),
        ("a.yaml", "- {text: a, label: b, earlier: [{role: assistant, content: c}]}", "item 1 of earlier"),
        ("a.json", r#"{"train": [{"text": "a"}], "test": [{"text": "b"}]}"#, "lists under both"),
        ("a.json", "{\n\"tests\": [,]}", "is not valid JSON"),
        ("a.yaml", "tests:\n- {vars: {a: b}, assert: []}", "munshi import promptfoo"),
        ("a.yaml", "text: a\nlabel: b\ntext: c", "row 3: the key \"text\" is given twice"),
        ("a.yaml", "- text: 'a\n- b", "is not valid YAML"),
        ("a.yaml", "- text: {{a}}", "a key is not plain text"),
        ("a.yaml", "- <<: 1", "can merge only mappings"),
        ("a.yaml", "&a [*a]", "inside its own anchor"),
        ("a.yaml", &format!("a0: &a0 {}\n{bomb}", "x".repeat(1000)), "over the limit of 50 MB"),
        ("a.yaml", &"- ".repeat(10_000), "over the limit of 100 levels"),
    ] {
        let error = load(name, text).unwrap_err().to_string();
        assert_eq!(error.matches(problem).count(), 1, "{error}");
    }
}

#[test]
fn a_stray_file_is_passed_over_unless_it_is_named() {
    let cases = ("z.jsonl", r#"{"id": "a", "input": "x", "expect": "y"}"#);
    let strays = [
        ("a.json", r#"{"type": "object"}"#),
        ("a.json", "[1, 2"),
        ("a.json", cases.1),
        ("a.yaml", "a: ["),
        ("a.yaml", ""),
        ("a.tsv", "code\trate\n1\t2"),
        ("a.json", r#"{"type": "object", "properties": {"input": {}, "label": {}}}"#),
        ("a.json", "{\n// A comment\n\"target\": \"es5\"}"),
        ("a.json", r#"{"labels": [{"label": "y", "colour": "red"}]}"#),
        ("a.json", r#"{"cases_hash": "f", "rows": [{"id": "a", "input": "z", "expect": "y"}]}"#),
        ("a.yaml", "input: data.csv\noutput: out"),
        ("a.yaml", "- {role: user, content: a}"),
    ];
    for stray in strays {
        let (loaded, warnings) = load_all(&[stray, cases], &Columns::default()).unwrap();
        assert!(loaded.len() == 1 && warnings.contains(&format!("{} is not read", stray.0)), "{warnings}");
    }
    assert!(load_all(&[("a.tsv", "text\tlabel\na\tb\nc\t"), cases], &Columns::default()).is_err());

    let folder = tempfile::tempdir().unwrap();
    let paths = [cases, ("a.json", "[]")].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    let error = load_with_warnings(&paths, &Columns::default(), &Conventions::NONE).unwrap_err();
    assert!(error.to_string().contains("a.json: holds no cases"), "{error}");
}

#[test]
fn a_broken_file_of_cases_is_never_passed_over() {
    let sound = ("z.jsonl", r#"{"id": "a", "input": "x", "expect": "y"}"#);
    for (name, text, problem) in [
        ("a.yaml", "- {input: b, expect: y}\n- input: Re: my card\n  expect: y", "row 2: is not valid YAML"),
        ("a.yaml", "- {question: b, verdict: y}", "row 1: \"expect\" is missing"),
        ("a.yaml", "examples:\n- {body: b, label: y}", "row 1: \"input\" is missing"),
        ("a.yaml", "- {id: a, input: other, expect: y}", "row 1: the duplicate id"),
        ("a.yaml", "input: b\nexpect: y\ntier: esay", "row 1: tier is"),
        ("a.tsv", "clause\tlabel\nb\ty", "row 2: \"input\" is missing"),
        ("a.json", r#"[{"input": "b" "expect": "y"}]"#, "a.json"),
        ("a.ndjson", "{\"text\": \"b\"}\n{\"text\": \"c\"}", "row 1: \"expect\" is missing"),
    ] {
        let error = load_all(&[(name, text), sound], &Columns::default()).unwrap_err().to_string();
        assert!(error.contains(problem) && error.contains("move it out"), "{error}");
    }
}

#[test]
fn one_question_over_many_contexts_is_many_groups() {
    let groups = |column: &str, text: &str| {
        let rows: String = (0..40).map(|n| format!("Is it?,{text} {n},{}\n", n % 2)).collect();
        let cases = load("a.csv", &format!("question,{column},answer\n{rows}")).unwrap();
        cases.into_iter().map(|case| case.group).collect::<std::collections::BTreeSet<_>>().len()
    };
    let long = "word ".repeat(20);
    assert_eq!([groups("context", "short"), groups("clause", &long)], [40, 40]);
    assert_eq!([groups("annotator", "short"), groups("notes", &long), groups("rationale", &long)], [1, 1, 1]);
}

#[test]
fn files_named_after_splits_give_their_cases_those_splits() {
    let loaded = |names: [&str; 2], header: &str| {
        let rows = |file| header.to_owned() + &(0..20).map(|n| format!("\n{file}{n},{file}{n},y")).collect::<String>();
        let (cases, warnings) =
            load_all(&[(names[0], &rows("a")), (names[1], &rows("b"))], &Columns::default()).unwrap();
        let splits_of = |file| {
            let splits = cases.iter().filter(|case| case.input_text().starts_with(file)).map(|case| case.split);
            Vec::from_iter(splits.collect::<std::collections::BTreeSet<_>>())
        };
        ([splits_of('a'), splits_of('b')], warnings)
    };
    for names in [["train.csv", "test.csv"], ["x_train.csv", "test-0001.csv"], ["train/test_a.csv", "Test/more/a.csv"]]
    {
        assert_eq!(loaded(names, "id,text,label"), ([vec![Split::Train], vec![Split::Holdout]], String::new()));
    }
    let (shuffled, _) = loaded(["a.csv", "b.csv"], "id,input,expect");
    for names in [["latest.csv", "test.csv"], ["train_test.csv", "dev.csv"], ["dev/a.csv", "dev/test.csv"]] {
        assert_eq!(loaded(names, "id,text,label").0, shuffled, "{names:?}");
    }
    let (kept, warnings) = loaded(["train.csv", "test.csv"], "id,input,expect");
    assert!(kept == shuffled && warnings.contains("test.csv is named after the holdout split"), "{warnings}");

    let files = [("train.csv", "text,label,split\na,y,val"), ("test.csv", "text,label\nb,y")];
    let (cases, _) = load_all(&files, &Columns::default()).unwrap();
    assert_eq!([cases[0].split, cases[1].split], [Split::Holdout, Split::Val]);
}

#[test]
fn a_list_of_acceptable_answers_needs_only_one() {
    let read = |fields: &str| {
        let case = one("a.jsonl", &format!(r#"{{"input": "a", {fields}}}"#));
        json!([case.expect, case.checks.first().map(|check| json!(check)["expect"].take())])
    };
    for column in ["target", "ideal", "Answers"] {
        assert_eq!(
            read(&format!(r#""{column}": ["ok", "fine"]"#)),
            json!([null, [{"expect": "ok"}, {"expect": "fine"}]])
        );
    }
    let either = json!([null, [{"expect": "ok", "scorer": "contains"}, {"expect": "fine", "scorer": "contains"}]]);
    assert_eq!(read(r#""target": ["ok", "fine"], "scorer": "contains""#), either);
    assert_eq!(read(r#""answers": {"text": ["ok", "ok"], "answer_start": [1, 1]}"#), json!(["ok", null]));
    assert_eq!(read(r#""answers": ["ok", "fine"], "label": "ok""#), json!(["ok", null]));
    for fields in [r#""expect": ["ok", "fine"]"#, r#""target": ["ok", "fine"], "scorer": "unordered""#] {
        assert_eq!(read(fields), json!([["ok", "fine"], null]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_comes_back_from_every_format(text in "[ \t]{0,2}[a-z0-9\"{\\[][ -~\n\té]{0,20}") {
        let table = |separator| {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            [["text", "label"], [&text, "y"]].iter().for_each(|row| writer.write_record(row).unwrap());
            String::from_utf8(writer.into_inner().unwrap()).unwrap()
        };
        let json = json!({"text": text, "label": "y", "weight": 0.5}).to_string();
        for (name, file) in [("a.csv", table(b',')), ("a.tsv", table(b'\t')), ("a.yaml", format!("- {json}")), ("a.jsonl", json)] {
            prop_assert_eq!(one(name, &file).input_text(), text.as_str());
        }
    }

    #[test]
    fn a_number_keeps_its_spelling(number in "-?(0|[1-9][0-9]{0,24})(\\.[0-9]{1,4})?([eE][+-]?[0-9])?") {
        let written = as_written(&format!(r#"["a\"1.0", {number}]"#)).unwrap();
        prop_assert_eq!([plain_text(&written[0]), plain_text(&written[1])], ["a\"1.0".to_owned(), number]);
    }

    #[test]
    fn yaml_gives_json_or_an_error(text in "(- |a: |b: |<<: |&x |\\*x|\n|  |\\[|\\]|\\{|\\}|, |1\\.0|\"|\\||---){0,12}") {
        if let Ok(json) = yaml_as_json("a.yaml".as_ref(), &text) {
            prop_assert!(serde_json::from_str::<Value>(&json).is_ok(), "{}", json);
        }
    }
}

#[test]
fn a_cases_content_hash_is_fixed_for_good_and_ignores_its_tier() {
    for tier in ["easy", "hard"] {
        let case = case(serde_json::json!({"id": "a", "tier": tier, "input": "x", "expect": "y"}));
        assert_eq!(case.content_hash(), "273c595acc50f6f6");
    }
}

#[test]
fn splits_are_fixed_for_good() {
    let splits: Vec<Split> = (0..1000).map(|n| Split::of_group(&format!("case-{n}"))).collect();
    let count = |wanted| splits.iter().filter(|split| **split == wanted).count();
    assert_eq!([count(Split::Train), count(Split::Val), count(Split::Holdout)], [327, 272, 401]);
}
