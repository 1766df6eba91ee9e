//! The facts that the agent may have to ask the owner for.

/// A fact that the agent needs before it can answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MissingFact {
    /// The amount to work on.
    Amount,
    /// Which of several listed products she means.
    Choice,
    Country,
    Currency,
    /// Files that she has not supplied yet.
    Files,
    /// The product's HSN code.
    Hsn,
    /// What the product is mainly made of.
    Material,
    Month,
    /// The price of one piece.
    Price,
    /// The GST rate.
    Rate,
    Vendor,
    /// A name that came from outside the crate and is none of the above. The agent itself never asks for this.
    Other,
}

impl MissingFact {
    /// The name that the public `asks` fields hold. Cases and reports store these names, so they must not change.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Amount => "amount",
            Self::Choice => "choice",
            Self::Country => "country",
            Self::Currency => "currency",
            Self::Files => "files",
            Self::Hsn => "hsn",
            Self::Material => "material",
            Self::Month => "month",
            Self::Price => "price",
            Self::Rate => "rate",
            Self::Vendor => "vendor",
            Self::Other => "other",
        }
    }

    /// The reverse of [`MissingFact::name`].
    pub(crate) fn from_name(name: &str) -> Self {
        match name {
            "amount" => Self::Amount,
            "choice" => Self::Choice,
            "country" => Self::Country,
            "currency" => Self::Currency,
            "files" => Self::Files,
            "hsn" => Self::Hsn,
            "material" => Self::Material,
            "month" => Self::Month,
            "price" => Self::Price,
            "rate" => Self::Rate,
            "vendor" => Self::Vendor,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_reads_back_and_an_unknown_one_is_other() {
        for name in "amount choice country currency files hsn material month price rate vendor".split(' ') {
            assert_eq!(MissingFact::from_name(name).name(), name);
        }
        assert_eq!(MissingFact::from_name("colour"), MissingFact::Other);
    }
}
