//! The page, over HTTP. `scripts/e2e/browser.py` drives it in a real browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use crate::desk::july;
use crate::gate::{gated, variant};
use crate::home::Home;
use crate::proposals::{BETTER, propose};
use crate::viewer::without_the_viewer;

pub(crate) struct Site {
    child: Child,
    host: String,
    token: String,
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Site {
    pub(crate) fn of(home: &Home) -> Self {
        Self::started_by(home.command("serve --no-open --by owner"))
    }

    pub(crate) fn started_by(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = url.trim_start_matches("http://").split_once("/?token=").unwrap();
        Self { child, host: host.into(), token: token.into() }
    }

    fn send(&self, line: &str, headers: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let kind = if body.starts_with("--part") {
            "multipart/form-data; boundary=part"
        } else {
            "application/x-www-form-urlencoded"
        };
        let form = format!("content-type: {kind}\r\nconnection: close");
        write!(stream, "{line} HTTP/1.1\r\n{headers}\r\n{form}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).unwrap();
        String::from_utf8_lossy(&reply).into_owned()
    }

    pub(crate) fn get(&self, path: &str) -> String {
        self.send(&format!("GET {path}?token={}", self.token), &format!("host: {}", self.host), "")
    }

    /// Returns the inbox, on which the outcome is shown.
    pub(crate) fn post(&self, path: &str, form: &str) -> String {
        let headers = format!("host: {0}\r\norigin: http://{0}", self.host);
        assert!(self.send(&format!("POST {path}?token={}", self.token), &headers, form).starts_with("HTTP/1.1 303"));
        self.get("/")
    }

    /// Posts files, each given as its field, its name and its text.
    pub(crate) fn upload(&self, path: &str, files: &[(&str, &str, &str)]) -> String {
        let part = |(field, name, text): &(&str, &str, &str)| {
            format!("--part\r\ncontent-disposition: form-data; name=\"{field}\"; filename=\"{name}\"\r\n\r\n{text}\r\n")
        };
        self.post(path, &(files.iter().map(part).collect::<String>() + "--part--\r\n"))
    }
}

#[test]
fn only_her_own_page_gets_in() {
    let home = july();
    let id = home.reconciled("2026-07")["action"]["id"].as_str().unwrap().to_owned();
    let site = Site::of(&home);
    let (own, token) = (format!("host: {}", site.host), &site.token);
    for (query, headers) in [
        ("".to_owned(), own.clone()),
        ("token=00".into(), own.clone()),
        (format!("token={token}"), "host: rebound.test".into()),
        (format!("token={token}"), format!("{own}\r\norigin: http://other.test")),
        (format!("token={token}"), format!("{own}\r\norigin: null")),
    ] {
        for method in ["GET", "POST"] {
            let reply = site.send(&format!("{method} /month/{id}?{query}"), &headers, "choice=approve");
            assert!(reply.starts_with("HTTP/1.1 403") && !reply.contains("July") && !reply.contains(token), "{reply}");
        }
    }
    assert!(site.get("/").contains("HttpOnly; SameSite=Strict") && site.host.starts_with("127.0.0.1:"));
    assert_ne!(Site::of(&home).token, site.token);
    // A double click sends the form twice.
    for _ in 0..2 {
        assert!(site.post(&format!("/month/{id}"), "choice=approve").contains("Your claim for July 2026 is ₹1,000.00"));
    }
    assert!(site.post(&format!("/month/{id}"), "choice=reject&reason=no").contains("already approved by owner"));
}

#[test]
fn text_from_files_and_people_stays_text() {
    let (home, books) = (july(), "data/invoices/2026-07/books.csv");
    home.write(books, home.read(books).replace("Pallavin", "<img>").replace("V-3", "<img>"));
    let id = home.reconciled("2026-07")["action"]["id"].as_str().unwrap().to_owned();
    home.run("memory meant <img>x decline --by <img>", 0);
    home.run("eval --model none", 0);
    home.run("report", 0);
    let site = Site::of(&home);
    site.post("/ask", "message=%3Cimg%3E");
    let pages = [&format!("/month/{id}"), "/memory", "/audit", "/ask", "/run/1"].map(|path| site.get(path));
    for page in pages.into_iter().chain([home.read("reports/report.html")]) {
        let page = without_the_viewer(&page);
        assert!(page.contains("&lt;img&gt;") && !page.contains("<img") && !page.contains("<script"), "{page}");
    }
}

#[test]
fn a_double_click_rolls_back_one_change() {
    let home = gated();
    let site = Site::of(&home);
    assert!(site.post(&format!("/proposal/{}", propose(&home, BETTER, 0)), "approve=true").contains("Approved."));
    let second = format!("/proposal/{}", propose(&home, &format!("{BETTER} four"), 0));
    assert!(site.post(&second, "approve=true").contains("unproven"));
    site.post(&second, "approve=true&reason=clearer");
    assert!(site.post("/proposals", "version=2").contains("Rolled back."));
    assert!(site.post("/proposals", "version=2").contains("no longer the one in force"));
    assert!(home.read("SOUL.md").contains("five") && !home.read("SOUL.md").contains("four"));
}

#[test]
fn a_stale_proposal_offers_a_new_test_in_place_of_approval() {
    let home = gated();
    let (page, site) = (format!("/proposal/{}", propose(&home, BETTER, 0)), Site::of(&home));
    assert!(site.get(&page).contains("Approve this change") && site.get("/").contains("the gain is proven"));
    home.server.set("digest", "d2");
    for shown in [site.get(&page), site.get("/"), site.get("/proposals")] {
        assert!(shown.contains("the model has changed") && !shown.contains("is proven") && !shown.contains("Approve "));
    }
    assert!(!site.post(&page, "approve=true").contains("munshi propose"));
    site.post(&format!("{page}/gate"), "");
    let inboxes =
        std::iter::repeat_with(|| (std::thread::sleep(std::time::Duration::from_millis(50)), site.get("/")).1);
    let inbox = inboxes.take(1200).find(|inbox| inbox.contains("Review the change")).unwrap();
    assert!(!inbox.contains("out of date"), "{inbox}");
}

#[test]
fn a_proposal_says_what_was_tested_and_why_it_is_refused() {
    let home = gated();
    let site = Site::of(&home);
    let page_of = |text: &str, flags: &str, exit| {
        let result = home.write("v.md", text).json(&format!("propose v.md {flags}"), exit);
        site.get(&format!("/proposal/{}", result["proposal"]["id"].as_str().unwrap()))
    };
    let locked = page_of(&variant(&format!("- {BETTER}")).replace("true", "bold"), "--target prompt", 1);
    assert!(locked.contains("changes a locked section") && locked.contains("<b>Added </b>- easy"), "{locked}");
    home.write("codes.jsonl", r#"{"id": 1, "task": "hsn", "input": "brass bell", "expect": "8306"}"#);
    let untested = page_of(variant("").trim_end_matches("## Words\n\n"), "--model none --cases codes.jsonl", 0);
    assert!(untested.contains("deletes the instructions on “Words”. No model read"), "{untested}");
}

#[test]
fn an_unread_column_stands_in_the_way_of_any_total() {
    let (home, books) = (july(), "data/invoices/2026-07/books.csv");
    home.write(books, home.read(books).replace("IGST", "Other Tax,CGST,SGST"));
    home.write(books, home.read(books).replace("\n", ",0,0\n").replacen(",0,0", "", 1));
    let id =
        home.json("reconcile --gstr2b data/gstr2b/2026-07 --books data/invoices/2026-07", 3)["action"]["id"].clone();
    let (page, site) = (format!("/month/{}", id.as_str().unwrap()), Site::of(&home));
    let asked = site.get(&page);
    assert!(asked.contains("“Other Tax” was not read, but looks like tax") && !asked.contains("Credit supported"));
    assert!(site.post(&page, "choice=approve").contains("could not be read"));
    // A wrong choice is replaced by the next, and that can be undone.
    site.post(&format!("{page}/columns"), "cess=Other+Tax");
    assert!(site.post(&format!("{page}/columns"), "igst=Other+Tax").contains("₹1,000.00"));
    let entry = &home.json("memory", 0)["memory"][0]["entry"];
    assert!(!site.post("/undo", &format!("entries={entry}")).contains("₹1,000.00"));
    assert!(home.json("memory", 0)["memory"][0]["text"].as_str().unwrap().contains("cess is “Other Tax”"));
}

#[test]
fn a_second_registrations_files_do_not_displace_the_firsts() {
    let (home, other) = (july(), crate::shop::gstin(3));
    let (statement, books) = (home.read("data/gstr2b/2026-07/2b.json"), home.read("data/invoices/2026-07/books.csv"));
    home.reconciled("2026-07");
    let files =
        [("statement", "2b.json", &*statement.replace("27AAPFU0939F1ZV", &other)), ("register", "b.csv", &books)];
    assert_eq!(Site::of(&home).upload("/months", &files).matches("Review July 2026").count(), 2);
    assert_eq!(home.read("data/gstr2b/2026-07/2b.json"), statement);
}
