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
    /// Other layouts, which are tried in turn on a register that this one does not fit.
    #[serde(skip)]
    pub(crate) others: Vec<Columns>,
}

impl Columns {
    pub fn or(&self, others: Vec<Self>) -> Self {
        Self { others, ..self.clone() }
    }
}

impl std::fmt::Display for Columns {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fields = serde_json::json!(self);
        let named = fields.as_object().into_iter().flatten().filter_map(|(field, headings)| {
            let headings: Vec<&str> = headings.as_array()?.iter().filter_map(|heading| heading.as_str()).collect();
            (!headings.is_empty()).then(|| format!("{field} is “{}”", headings.join("” and “")))
        });
        f.write_str(&named.collect::<Vec<_>>().join(", "))
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Headings(pub(crate) Vec<String>);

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
