//! The systems that sales data comes from, and how one order is recognised across them.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Shopify,
    Gokwik,
    Nimbuspost,
    Whatsapp,
}

impl Source {
    pub const ALL: [Self; 4] = [Self::Shopify, Self::Gokwik, Self::Nimbuspost, Self::Whatsapp];

    pub fn brand(self) -> &'static str {
        ["Shopify", "GoKwik", "NimbusPost", "WhatsApp"][self as usize]
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.brand().to_lowercase())
    }
}

/// Normalises an order id, so that `#14437`, `14437.0` and `#14437-Copy` have the same key.
pub(crate) fn order_key(id: &str) -> String {
    let id: String =
        id.chars().filter(|c| !c.is_whitespace() && !matches!(c, '#' | '\'')).flat_map(char::to_lowercase).collect();
    let id = id.strip_suffix(".0").unwrap_or(&id);
    id.split("-copy").next().unwrap_or(id).into()
}
