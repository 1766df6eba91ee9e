//! SOUL.md: the system prompt, in sections that can be edited one at a time.

use std::sync::LazyLock;

use super::examples::{Examples, without_block};
use super::lock_mark;
use crate::support::fingerprint::fingerprint;

/// A prompt in Markdown. Each `##` heading starts a section; a file with none is one section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Soul {
    sections: Vec<Section>,
}

/// A heading and the text under it. Text above the first heading is a section with no heading.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    heading_line: String,
    body: String,
}

/// A kind of request to the model. Each leaves out the others' sections, so that editing one
/// leaves the others' requests byte-identical and cached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    ToolChoice,
    Arguments,
    /// No request has this role, since code writes the answers. A SOUL.md from 0.1.0 has a section for it.
    Answering,
    PairJudgment,
    Classification,
    /// A SOUL.md from 0.1.0 describes the sales tools apart from the others.
    SalesToolChoice,
    ChatReading,
    SqlWriting,
    BillReading,
    AgreementReading,
    ReplyReading,
    QuoteReading,
}

impl Role {
    const ALL: [Self; 12] = [
        Self::ToolChoice,
        Self::Arguments,
        Self::Answering,
        Self::PairJudgment,
        Self::Classification,
        Self::SalesToolChoice,
        Self::ChatReading,
        Self::SqlWriting,
        Self::BillReading,
        Self::AgreementReading,
        Self::ReplyReading,
        Self::QuoteReading,
    ];

    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::ToolChoice => "Choosing tools",
            Self::Arguments => "Giving arguments",
            Self::Answering => "Answering",
            Self::PairJudgment => "Judging matches",
            Self::Classification => "Classifying goods",
            Self::SalesToolChoice => "Sales questions",
            Self::ChatReading => "Reading chats",
            Self::SqlWriting => "Writing SQL",
            Self::BillReading => "Reading bills",
            Self::AgreementReading => "Reading agreements",
            Self::ReplyReading => "Reading replies",
            Self::QuoteReading => "Reading quotes",
        }
    }

    fn is_newer_than_0_1(self) -> bool {
        matches!(self, Self::BillReading | Self::AgreementReading | Self::ReplyReading | Self::QuoteReading)
    }

    /// Returns true if a request of this role includes the section for `other`. Choosing a tool and giving its
    /// arguments share one system message, which keeps the server's prefix cache warm between the two steps.
    fn includes_section_of(self, other: Self) -> bool {
        let converses = |role| matches!(role, Self::ToolChoice | Self::Arguments | Self::SalesToolChoice);
        self == other || converses(self) && converses(other)
    }
}

impl Section {
    /// The heading without its `##`; empty for text above the first heading.
    pub fn heading(&self) -> &str {
        let heading = self.heading_line.trim().trim_start_matches('#');
        heading.split("<!--").next().unwrap_or(heading).trim().trim_end_matches(" ##")
    }

    pub fn body(&self) -> &str {
        self.body.trim()
    }

    /// Whether only a person may change it.
    pub fn is_locked(&self) -> bool {
        lock_mark::is_in(&self.text())
    }

    pub(super) fn text(&self) -> String {
        format!("{}{}", self.heading_line, self.body)
    }

    fn role(&self) -> Option<Role> {
        Role::ALL.into_iter().find(|role| role.heading().eq_ignore_ascii_case(self.heading()))
    }
}

impl Soul {
    /// Any text is a valid prompt. Line endings become `\n`, so that a hash survives Windows.
    pub fn parse(text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut sections = vec![Section { heading_line: String::new(), body: String::new() }];
        let mut fenced = false;
        for line in text.split_inclusive('\n') {
            fenced ^= line.trim_start().starts_with("```");
            if !fenced && line.strip_prefix("##").is_some_and(|rest| rest.starts_with([' ', '\t'])) {
                sections.push(Section { heading_line: line.to_owned(), body: String::new() });
            } else if let Some(section) = sections.last_mut() {
                section.body.push_str(line);
            }
        }
        if sections.len() > 1 && sections[0].body.is_empty() {
            sections.remove(0);
        }
        Self { sections }
    }

    /// The prompt that ships with Munshi.
    pub fn built_in() -> Self {
        Self::parse(include_str!(concat!(env!("STARTER_FOLDER"), "/SOUL.md")))
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The whole file.
    pub fn text(&self) -> String {
        self.sections.iter().flat_map(|section| [section.heading_line.as_str(), &section.body]).collect()
    }

    /// The SHA-256 of [`Soul::text`].
    pub fn hash(&self) -> String {
        fingerprint(self.text())
    }

    /// A copy with one section's text replaced, and every other byte kept.
    pub fn with_body(&self, index: usize, body: &str) -> Self {
        let mut edited = self.clone();
        if let Some(section) = edited.sections.get_mut(index) {
            let old = &section.body;
            let (before, after) = match old.trim() {
                "" => ("", if index + 1 == self.sections.len() { "\n" } else { "\n\n" }),
                _ => (&old[..old.len() - old.trim_start().len()], &old[old.trim_end().len()..]),
            };
            if !section.heading_line.is_empty() && !section.heading_line.ends_with('\n') {
                section.heading_line.push('\n');
            }
            section.body = format!("{before}{}{after}", body.trim());
        }
        edited
    }

    /// The sections that a request of `role` is sent: its own, and those that belong to no role.
    fn sections_for(&self, role: Role) -> impl Iterator<Item = &Section> {
        static BUILT_IN: LazyLock<Soul> = LazyLock::new(Soul::built_in);
        let is_its_own = move |section: &&Section| section.role() == Some(role);
        // A SOUL.md that has sections for roles, but was written before this role existed, borrows the built-in one.
        let is_older = role.is_newer_than_0_1()
            && self.sections.iter().any(|section| section.role().is_some())
            && !self.sections.iter().any(|section| is_its_own(&section));
        let borrowed = is_older.then(|| BUILT_IN.sections.iter().find(is_its_own)).flatten();
        let is_sent = move |section: &&Section| section.role().is_none_or(|own| role.includes_section_of(own));
        self.sections.iter().filter(is_sent).chain(borrowed)
    }

    pub(crate) fn examples_for(&self, role: Role) -> Vec<Examples> {
        self.sections_for(role)
            .map(|it| Examples::in_text(it.body()))
            .filter(|examples| !examples.list.is_empty())
            .collect()
    }

    /// The system message for `role`, which has its sections' instructions and not their examples.
    pub(crate) fn system_for(&self, role: Role) -> String {
        let texts: Vec<String> = self
            .sections_for(role)
            .map(|section| format!("{}\n{}", section.heading_line.trim(), without_block(section.body())))
            .map(|text| lock_mark::without_bare_marks(&text).trim().replace("\n\n", "\n"))
            .collect();
        texts.join("\n\n")
    }
}

/// Returns true if `section` is sent in a request that the section headed `guiding` guides.
pub fn is_sent_with(section: &Section, guiding: &str) -> bool {
    let role = Role::ALL.into_iter().find(|role| role.heading() == guiding);
    role.zip(section.role()).is_none_or(|(role, own)| role.includes_section_of(own))
}

/// Finds the first lock mark that would not do what its writer meant. Returns its line, counted from 1, and what to
/// write instead.
pub fn mistaken_lock(soul: &Soul) -> Option<(usize, String)> {
    let mut first_line = 1;
    for (index, section) in soul.sections.iter().enumerate() {
        let text = section.text();
        let line_of = |offset: usize| first_line + text[..offset].matches('\n').count();
        if let Some(mark) = lock_mark::mistyped(&text) {
            let advice = "write <!-- locked --> or <!-- locked: a remark --> to lock the section, or else delete it";
            return Some((line_of(mark.start), format!("{:?} is not a lock mark; {advice}", text[mark].trim())));
        }
        if let Some(next) = soul.sections.get(index + 1).filter(|next| !next.is_locked())
            && let Some(mark) = lock_mark::above_next_heading(&text)
        {
            let advice = "write <!-- locked --> just under the heading of the section to lock";
            return Some((line_of(mark.start), format!("this mark does not lock {:?}; {advice}", next.heading())));
        }
        first_line = line_of(text.len());
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_lock_holds_however_it_is_typed() {
        let locks = |mark: &str| Soul::parse(&format!("## A ##\n{mark}")).sections()[0].is_locked();
        assert!(locks("<!--locked-->") && locks("x <!-- a --> <!--\u{a0}LOCKED\n-->") && !locks("<!-- not locked -->"));
        assert_eq!(Soul::parse("## A ##").sections()[0].heading(), "A");
    }

    const TEXT: &str = "# Title\n\n## Charter\n<!-- locked -->\nBe true.\n\n## Giving arguments\n\nBe brief.\n```\n## quoted\n```\n\n## Judging matches\nCompare.\n";

    #[test]
    fn splits_at_headings_outside_code() {
        let soul = Soul::parse(TEXT);
        let found: Vec<_> = soul.sections().iter().map(|section| (section.heading(), section.is_locked())).collect();
        assert_eq!(found, [("", false), ("Charter", true), ("Giving arguments", false), ("Judging matches", false)]);
        assert_eq!(Soul::parse("Just a line").sections().len(), 1);
    }

    #[test]
    fn an_edit_leaves_other_roles_requests_identical() {
        let soul = Soul::parse(TEXT);
        let edited = soul.with_body(2, "Be kind.");
        assert!(edited.text().contains("## Giving arguments\n\nBe kind.\n\n## Judging"));
        assert_eq!(edited.system_for(Role::PairJudgment), soul.system_for(Role::PairJudgment));
        assert_ne!(edited.system_for(Role::ToolChoice), soul.system_for(Role::ToolChoice));
        assert!(soul.system_for(Role::PairJudgment).contains("Be true."));
    }

    #[test]
    fn an_older_prompt_borrows_the_section_that_it_lacks() {
        assert!(Soul::parse(TEXT).system_for(Role::AgreementReading).contains("governing_law"));
        assert!(!Soul::parse("Just a line").system_for(Role::AgreementReading).contains("governing_law"));
    }

    #[test]
    fn the_built_in_prompt_has_a_locked_charter_and_every_role() {
        let soul = Soul::built_in();
        assert!(soul.sections().iter().any(|section| section.heading() == "Charter" && section.is_locked()));
        for role in Role::ALL.into_iter().filter(|role| !matches!(role, Role::Answering | Role::SalesToolChoice)) {
            assert!(soul.sections().iter().any(|section| section.role() == Some(role) && !section.is_locked()));
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn parsing_loses_nothing(text in "(## |#|```|[a-c₹ ]|\n){0,40}") {
            prop_assert_eq!(Soul::parse(&text).text(), text.clone());
            prop_assert_eq!(Soul::parse(&text.replace('\n', "\r\n")).hash(), Soul::parse(&text).hash());
        }
    }
}
