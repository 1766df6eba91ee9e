//! The facts that the agent may have to ask the owner for.

use super::language::Language;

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
    /// What she meant, after Munshi has misunderstood her.
    Meaning,
    Month,
    /// An order's number.
    Order,
    /// The price of one piece.
    Price,
    /// The GST rate.
    Rate,
    Vendor,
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
            Self::Meaning => "meaning",
            Self::Month => "month",
            Self::Order => "order",
            Self::Price => "price",
            Self::Rate => "rate",
            Self::Vendor => "vendor",
        }
    }

    /// The question that asks for it, unless her language is English.
    pub(crate) fn question_in(self, language: Language) -> Option<&'static str> {
        language.translation(match self {
            Self::Amount => ["Rakam kitni hai? Ankon mein likhiye.", "रकम कितनी है? अंकों में लिखिए।"],
            Self::Choice => ["Inmein se kaun sa hai?", "इनमें से कौन सा है?"],
            Self::Country => ["Kaun sa desh?", "कौन सा देश?"],
            Self::Currency => ["Kaun si currency?", "कौन सी मुद्रा?"],
            Self::Files => ["Iske liye mujhe aapki file chahiye.", "इसके लिए मुझे आपकी फ़ाइल चाहिए।"],
            Self::Hsn => ["Iska HSN code kya hai?", "इसका HSN कोड क्या है?"],
            Self::Material => ["Yeh kis cheez ka bana hai?", "यह किस चीज़ का बना है?"],
            Self::Meaning => ["Maaf kijiye. Aap kya chahti thi?", "माफ़ कीजिए। आप क्या चाहती थीं?"],
            Self::Month => ["Kaun sa mahina?", "कौन सा महीना?"],
            Self::Order => ["Order ka number kya hai?", "ऑर्डर का नंबर क्या है?"],
            Self::Price => ["Ek piece ka daam kya hai?", "एक नग का दाम क्या है?"],
            Self::Rate => ["GST ka rate kya hai?", "GST की दर कितने प्रतिशत है?"],
            Self::Vendor => ["Kiske saath?", "किसके साथ?"],
        })
    }
}
