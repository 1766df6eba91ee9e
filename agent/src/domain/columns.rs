//! The owner's description of how a purchase register is laid out. It comes from her settings or from memory.

use serde::{Deserialize, Deserializer, Serialize};

/// The `[columns]` settings: a heading, or several, for each thing that Munshi does not find itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    pub(crate) gstin: Headings,
    pub(crate) name: Headings,
    pub(crate) number: Headings,
    pub(crate) date: Headings,
    pub(crate) total: Headings,
    pub(crate) taxable: Headings,
    pub(crate) igst: Headings,
    pub(crate) cgst: Headings,
    pub(crate) sgst: Headings,
    pub(crate) cess: Headings,
    pub(crate) kind: Headings,
    pub(crate) narration: Headings,
    pub(crate) reverse_charge: Headings,
    pub(crate) eligibility: Headings,
    pub(crate) date_order: Option<DateOrder>,
    /// Columns that hold none of these, whatever they look like.
    #[serde(skip_serializing_if = "Headings::is_empty")]
    pub(crate) ignore: Headings,
    /// For a layout that the owner has pointed out, all the headings of the register that it is for.
    #[serde(skip_serializing_if = "Headings::is_empty")]
    pub(crate) header: Headings,
    /// Other layouts, which are tried in turn on a register that this one does not fit.
    #[serde(skip)]
    pub(crate) others: Vec<Columns>,
}

impl Columns {
    pub fn or(&self, others: Vec<Self>) -> Self {
        Self { others, ..self.clone() }
    }

    /// The same, with `layout` as the first of the other layouts.
    pub fn preferring(&self, layout: &Self) -> Self {
        let others = self.others.iter().filter(|other| other.header.0 != layout.header.0);
        self.or([layout].into_iter().chain(others).cloned().collect())
    }

    /// Each thing that a column can hold, by its key in the settings, with the headings that are named for it.
    pub(crate) fn fields(&mut self) -> [(&'static str, &mut Headings); 14] {
        [
            ("gstin", &mut self.gstin),
            ("name", &mut self.name),
            ("number", &mut self.number),
            ("date", &mut self.date),
            ("total", &mut self.total),
            ("taxable", &mut self.taxable),
            ("igst", &mut self.igst),
            ("cgst", &mut self.cgst),
            ("sgst", &mut self.sgst),
            ("cess", &mut self.cess),
            ("kind", &mut self.kind),
            ("narration", &mut self.narration),
            ("reverse_charge", &mut self.reverse_charge),
            ("eligibility", &mut self.eligibility),
        ]
    }
}

impl std::fmt::Display for Columns {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let quoted = |headings: &Headings| format!("“{}”", headings.0.join("” and “"));
        let mut own = self.clone();
        let named = own.fields().into_iter().filter(|(_, headings)| !headings.is_empty());
        let mut parts: Vec<String> =
            named.map(|(field, headings)| format!("{field} is {}", quoted(headings))).collect();
        parts.extend((!self.ignore.is_empty()).then(|| format!("{} is not read", quoted(&self.ignore))));
        f.write_str(&if parts.is_empty() { "all as Munshi had read them".into() } else { parts.join(", ") })
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Headings(pub(crate) Vec<String>);

impl Headings {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'de> Deserialize<'de> for Headings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(one) => Ok(Self(vec![one])),
            several => serde_json::from_value(several)
                .map(Self)
                .map_err(|_| serde::de::Error::custom("give a heading, or a list of headings")),
        }
    }
}

/// Which number comes first in `03/04/2026`. India writes the day first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DateOrder {
    #[default]
    DayFirst,
    MonthFirst,
}
