//! `import promptfoo`.

use serde_json::{Value, json};

use crate::home::Home;

const ONE_TEST: &str = "tests: [{vars: {prompt: a}, assert: [{type: contains, value: b}]}]\n";

fn import(home: &Home, config: &str) -> Value {
    home.write("promptfooconfig.yaml", config).json("import promptfoo promptfooconfig.yaml", 0)
}

fn cases(home: &Home) -> Vec<Value> {
    munshi::load_cases(&[home.path("cases")]).unwrap();
    home.read("cases/promptfoo.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn lists(imported: &Value, reasons: &[&str]) {
    let listed = imported["not_imported"].to_string();
    reasons.iter().for_each(|reason| assert!(listed.contains(reason), "no {reason:?} in {listed}"));
}

#[test]
fn each_assertion_becomes_a_check() {
    let substring =
        |expect: Value, match_case| json!({"scorer": "substring", "expect": expect, "match_case": match_case});
    let (assertions, checks): (Vec<_>, Vec<_>) = [
        ("{type: equals, value: 1.10}", json!({"scorer": "exact", "expect": "1.10", "match_case": true})),
        ("{type: equals, value: {a: 1.50}}", json!({"scorer": "json", "expect": {"const": {"a": 1.5}}, "whole": true})),
        ("{type: contains, value: '{{ prompt | upper }}'}", substring(json!("A"), true)),
        ("{type: icontains-all, value: [a, 007]}", substring(json!(["a", "007"]), false)),
        (
            "{type: not-contains-any, value: [a], metric: m}",
            json!({"scorer": "any", "expect": [substring(json!("a"), true)], "not": true, "name": "m"}),
        ),
        ("{type: starts-with, value: a.}", json!({"scorer": "regex", "expect": "^a\\."})),
        (
            "{type: is-json, value: 'file://schema.json'}",
            json!({"scorer": "json", "whole": true, "expect": {"type": "object"}}),
        ),
        ("{type: llm-rubric, value: 'Names {{prompt}}'}", json!({"scorer": "judge", "expect": "Names {{prompt}}"})),
        ("{$ref: '#/assertionTemplates/quick'}", json!({"scorer": "max_seconds", "expect": 1.5})),
        (
            "{type: assert-set, threshold: 0.5, assert: [{type: contains, value: a}, {type: contains, value: b}]}",
            json!({"scorer": "any", "expect": [substring(json!("a"), true), substring(json!("b"), true)]}),
        ),
    ]
    .into_iter()
    .unzip();
    let home = Home::knowing_words();
    let templates = "assertionTemplates: {quick: {type: latency, threshold: 1500}}";
    let config = format!("{templates}\ntests: [{{vars: {{prompt: a}}, assert: [{}]}}]", assertions.join(", "));
    let imported = import(home.write("schema.json", r#"{"type": "object"}"#), &config);
    assert_eq!(cases(&home), [json!({"split": "val", "input": {"prompt": "a"}, "checks": checks})]);
    assert_eq!(imported["not_imported"], json!([]));
    assert_eq!(imported["command"], "munshi eval --cases cases/promptfoo.jsonl --judge-model scripted");
}

#[test]
fn prompts_and_tests_come_from_files_defaults_lists_and_scenarios() {
    let home = Home::knowing_words();
    home.write("two.txt", "One {{q}} {{tone}}\n---\nTwo {{ q | dump }}\n")
        .write("chat.json", r#"[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{q}}"}]"#)
        .write("long.txt", "from a file\n")
        .write(
            "more/a.csv",
            "q,answer,__expected1,__expected2,__metadata:split\n 007,x,icontains: {{answer}},Paris,test",
        )
        .write("more/b.jsonl", r#"{"vars": {"q": "file://long.txt"}, "metadata": {"tier": "smoke"}}"#);
    let config = "
prompts: [file://two.txt, {id: file://chat.json, label: As a chat}]
providers: [ollama:chat:a:1b, {id: 'ollama:b'}]
defaultTest: {assert: [{type: is-json}]}
tests: [{vars: {q: [x, y], tone: [dry, warm]}}, 'file://more/*']
scenarios: [{config: [{vars: {tone: dry}}, {vars: {tone: warm}}], tests: [{vars: {q: 'z {{tone}}'}}]}]";
    let imported = import(&home, config);
    let variants = "variants/promptfoo-2-two.md variants/promptfoo-3-as-a-chat.md";
    assert_eq!(
        imported["command"],
        format!("munshi compare SOUL.md {variants} --cases cases/promptfoo.jsonl --models a:1b,b")
    );
    let prompts: Vec<String> = ["SOUL.md"].into_iter().chain(variants.split(' ')).map(|name| home.read(name)).collect();
    assert_eq!(
        prompts,
        ["One {{q}} {{tone}}", "Two {{ q | tojson }}", "<!-- system -->\nBe brief.\n\n<!-- user -->\n{{q}}"]
    );
    let cases = cases(&home);
    let inputs: Vec<&Value> = cases.iter().map(|case| &case["input"]["q"]).collect();
    assert_eq!(inputs, ["x", "x", "y", "y", " 007", "from a file", "z dry", "z warm"]);
    assert_eq!(json!([cases[4]["split"], cases[4]["metadata"]]), json!(["holdout", {"answer": "x", "tone": ""}]));
    assert_eq!([&cases[4]["checks"][1]["expect"], &cases[4]["checks"][2]["expect"]], ["x", "Paris"]);
}

#[test]
fn what_cannot_be_imported_is_listed_and_no_code_is_run() {
    let home = Home::knowing_words();
    home.write("make.py", "open('ran', 'w')");
    let config = "
prompts: ['{{q}}', 'file://make.py:prompt', 'exec:touch ran', '{{ q | nosuch }}', '{{ env.HOME }}']
providers: ['exec:touch ran', openai:gpt-4o]
extensions: [file://make.py]
tests:
- {vars: {q: a}, threshold: 0.5, assert: [{type: contains, value: a}, {type: similar, value: a}]}
- {description: only code, vars: {q: b}, assert: [{type: python, value: 'True'}]}
- {vars: {q: c}, assert: [{type: contains, value: ''}, {type: regex, value: '(?=a)'}, {type: contains, value: '{{z}}'}]}
- {vars: {q: 'file://make.py'}, assert: [{type: is-json}]}
- {vars: {q: d}, assert: [{type: is-json, transform: output.a}, {type: is-json, weight: 0}]}
- {vars: {q: &ten [a, b, c, d, e, f, g, h, i, j], r: *ten, s: *ten, t: *ten, u: *ten}, assert: [{type: is-json}]}
- huggingface://datasets/a/b";
    let imported = import(&home, config);
    assert_eq!([&imported["prompts"], &imported["cases"]], [1, 1]);
    lists(
        &imported,
        &["make.py:prompt: is code", "it is a command", "nosuch", "reads `env`", "openai:gpt-4o", "`extensions`"],
    );
    lists(
        &imported,
        &["`similar`", "`threshold`", "test 2 (only code)", "would always pass", "value is empty", "look-around"],
    );
    lists(&imported, &["undefined", "its transform", "weight is 0", "10000 combinations", "nothing is fetched"]);
    assert!(!home.path("ran").exists());
}

#[test]
fn an_http_provider_is_imported_without_its_secrets() {
    let provider = |config: &str| format!("{ONE_TEST}providers: [{{id: https, config: {config}}}]");
    let home = Home::knowing_words();
    let config = "{url: 'http://127.0.0.1:9/ask', method: post, transformResponse: 'json.choices[0].text',
        headers: {Authorization: Bearer hunter2, X-Key: '{{env.MY_KEY}}'}, body: {q: '{{prompt}}', s: ['Say {{prompt}}'], max_tokens: 5}}";
    let imported = import(&home, &provider(config));
    let settings: Value = toml::from_str(&home.read("munshi.toml")).unwrap();
    let request = settings["http"]["request"].as_str().unwrap();
    let headers = json!({"Authorization": "Bearer ${HTTP_AUTHORIZATION}", "X-Key": "${MY_KEY}"});
    let http = json!({"method": "POST", "request": request, "answer": "choices.0.text", "headers": headers});
    assert_eq!(settings, json!({"target": "http:http://127.0.0.1:9/ask", "http": http}));
    let body = minijinja::Environment::new().render_str(request, json!({"prompt": "\"a\"\n"})).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&body).unwrap(),
        json!({"q": "\"a\"\n", "s": ["Say \"a\"\n"], "max_tokens": 5})
    );
    assert!(!imported.to_string().contains("hunter2"));

    for config in [
        "{url: 'http://a:hunter2@localhost'}",
        "{url: 'http://localhost?k=hunter2'}",
        "{url: 'http://localhost', method: GET, queryParams: {key: hunter2}}",
        "{url: 'http://localhost', body: {api_key: hunter2}}",
    ] {
        let home = Home::knowing_words();
        let imported = import(&home, &provider(config));
        lists(&imported, &["secret"]);
        assert!(!format!("{imported}{}", home.read("munshi.toml")).contains("hunter2"));
    }
}

#[test]
fn no_file_is_replaced_and_a_refusal_writes_nothing() {
    let home = Home::knowing_words();
    let imported = import(home.write("SOUL.md", "mine").write("munshi.toml", "# mine"), ONE_TEST);
    assert_eq!(
        imported["command"],
        "munshi eval --variant variants/promptfoo-1.md --cases cases/promptfoo.jsonl --target prompt"
    );
    assert_eq!([home.read("SOUL.md"), home.read("munshi.toml")], ["mine", "# mine"]);
    std::fs::remove_dir_all(home.path("variants")).unwrap();
    home.run("import promptfoo promptfooconfig.yaml", 2).says("already has cases/promptfoo.jsonl");
    assert!(!home.path("variants").exists());

    let bomb: String =
        (1..9).map(|n| format!("a{n}: [{}]\n", format!("{{$ref: '#/a{}'}}, ", n - 1).repeat(9))).collect();
    for (config, problem) in [
        ("prompts: [a]", "has no `tests`"),
        ("tests: [{vars: {prompt: a}}]", "would always pass"),
        ("tests: [{$ref: '#/tests'}]", "leads back to itself"),
        (&format!("a0: {}\n{bomb}", "x".repeat(50_000)), "repeated through $ref"),
    ] {
        home.write("bad.yaml", config).run("import promptfoo bad.yaml --home new", 2).says(problem);
        assert!(!home.path("new").exists());
    }
}

const ONE_QUESTION: &str = "tests: [{vars: {q: 'How \"long\"?', o: {a: 1}}, assert: [{type: contains, value: b}]}]\n";

#[test]
fn a_prompt_reaches_the_model_exactly() {
    for prompt in ["'{{q}}'", "file://chat.json"] {
        let home = Home::knowing_words();
        home.write("chat.json", r#"[{"role": "system", "content": "S"}, {"role": "user", "content": {{ q | dump }}}]"#);
        import(&home, &format!("{ONE_QUESTION}prompts: [{prompt}]"));
        home.run("eval", 0);
        assert_eq!(home.server.chats()[0].last(), "How \"long\"?");
    }
}

#[test]
fn a_service_needs_no_prompt_and_may_take_a_query() {
    let provider = |config| format!("providers: [{{id: 'http://127.0.0.1:9', config: {config}}}]");
    let home = Home::knowing_words();
    let config = provider("{method: GET, queryParams: {q: '{{ q }}', l: '{{lang}}'}, transformResponse: json}");
    let imported = import(&home, &format!("{ONE_QUESTION}{config}"));
    assert_eq!(json!([imported["prompts"], imported["not_imported"]]), json!([0, []]));
    assert_eq!(imported["command"], "munshi eval --cases cases/promptfoo.jsonl");
    let settings: Value = toml::from_str(&home.read("munshi.toml")).unwrap();
    let request = r#"{"q": {{ q | tojson }}, "l": {{ lang | tojson }}}"#;
    assert_eq!(settings["http"], json!({"method": "GET", "request": request, "answer": "."}));
    let case = &cases(&home)[0];
    assert_eq!(json!([case["input"], case["metadata"]["lang"]]), json!([{"q": "How \"long\"?"}, ""]));

    let home = Home::knowing_words();
    import(&home, &(ONE_TEST.replace("prompt", "input") + &provider("{body: {q: '{{input}}'}}")));
    assert_eq!(cases(&home)[0]["input"], "a");
}

#[test]
fn no_command_is_offered_that_would_score_something_else() {
    let unfillable = "'{{ o.a }} {{ q | truncate(3) }}'";
    for (config, reasons) in [
        ("prompts: ['exec:make']".into(), ["it is a command", "No prompt"]),
        (format!("prompts: [{unfillable}]"), ["truncate", "No prompt"]),
        ("prompts: ['{{q}}']\nproviders: [openai:gpt-4o]".into(), ["not on Ollama", "No provider"]),
    ] {
        let home = Home::knowing_words();
        let ran = home.write("a.yaml", format!("{ONE_QUESTION}{config}")).run("import promptfoo a.yaml", 0);
        assert!(!ran.says(reasons[0]).says(reasons[1]).stdout.contains("Next:"), "{}", ran.stdout);
    }
    let imported = import(&Home::knowing_words(), &format!("{ONE_QUESTION}prompts: [{unfillable}, '{{{{q}}}}']"));
    lists(&imported, &["edit SOUL.md"]);
    assert_eq!(imported["command"], "munshi eval --variant variants/promptfoo-2.md --cases cases/promptfoo.jsonl");
}
