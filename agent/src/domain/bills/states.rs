//! The states and union territories, by the codes that begin their GSTINs.

use crate::support::words::heading_key;

const STATES: [(u8, &str); 39] = [
    (1, "Jammu and Kashmir"),
    (2, "Himachal Pradesh"),
    (3, "Punjab"),
    (4, "Chandigarh"),
    (5, "Uttarakhand"),
    (6, "Haryana"),
    (7, "Delhi"),
    (8, "Rajasthan"),
    (9, "Uttar Pradesh"),
    (10, "Bihar"),
    (11, "Sikkim"),
    (12, "Arunachal Pradesh"),
    (13, "Nagaland"),
    (14, "Manipur"),
    (15, "Mizoram"),
    (16, "Tripura"),
    (17, "Meghalaya"),
    (18, "Assam"),
    (19, "West Bengal"),
    (20, "Jharkhand"),
    (21, "Odisha"),
    (22, "Chhattisgarh"),
    (23, "Madhya Pradesh"),
    (24, "Gujarat"),
    (26, "Dadra and Nagar Haveli"),
    (26, "Daman and Diu"),
    (27, "Maharashtra"),
    (29, "Karnataka"),
    (30, "Goa"),
    (31, "Lakshadweep"),
    (32, "Kerala"),
    (33, "Tamil Nadu"),
    (34, "Puducherry"),
    (35, "Andaman and Nicobar"),
    (36, "Telangana"),
    (37, "Andhra Pradesh"),
    (38, "Ladakh"),
    (96, "Other country"),
    (97, "Other territory"),
];

/// The two-digit code of the state that `text` names. A code counts only if it stands alone or in brackets, since an
/// address is full of other numbers.
pub(crate) fn code_in(text: &str) -> Option<String> {
    let key = heading_key(&text.replace('&', "and"));
    let named = STATES.iter().find(|(_, name)| key.contains(&heading_key(name)));
    let numbered = || {
        let code: u8 = text.split(['(', ')']).find_map(|part| part.trim().parse().ok())?;
        STATES.iter().find(|(own, _)| *own == code)
    };
    named.or_else(numbered).map(|(code, _)| format!("{code:02}"))
}

pub(super) fn name_of(code: &str) -> Option<&'static str> {
    STATES.iter().find(|(own, _)| code.parse() == Ok(*own)).map(|(_, name)| *name)
}
