//! Something wrong or odd about a bill, with the rule that says so and the evidence.

use serde::Serialize;

use super::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// No credit can be taken on the bill as it stands.
    BlocksCredit,
    /// The bill is wrong or was misread, or it does not fit her other documents.
    Check,
    /// The supplier should mend it, but the credit survives.
    AskSupplier,
    /// Worth knowing, and no fault.
    Note,
}

impl Severity {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::BlocksCredit => "Blocks credit",
            Self::Check => "Check",
            Self::AskSupplier => "Ask the supplier",
            Self::Note => "Note",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// A name for programs, such as `gstin_check`.
    pub code: &'static str,
    pub severity: Severity,
    pub rule: &'static str,
    pub evidence: String,
    /// The fields that it makes doubtful.
    pub fields: Vec<Field>,
}

impl Finding {
    pub(super) fn new(severity: Severity, code: &'static str, rule: &'static str, evidence: String) -> Self {
        Self { code, severity, rule, evidence, fields: Vec::new() }
    }

    pub(super) fn check(code: &'static str, rule: &'static str, evidence: String) -> Self {
        Self::new(Severity::Check, code, rule, evidence)
    }

    pub(super) fn doubting(self, fields: impl IntoIterator<Item = Field>) -> Self {
        Self { fields: fields.into_iter().collect(), ..self }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {} ({})", self.severity.in_words(), self.evidence, self.rule)
    }
}
