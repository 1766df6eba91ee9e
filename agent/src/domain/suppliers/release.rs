//! The two forms in which she gets a letter to send. Munshi itself sends nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Letter, LetterState, Purpose};

/// Mail allows 76 characters a line, which is 57 bytes in base64.
const BYTES_A_LINE: usize = 57;

impl Letter {
    fn approved_text(&self) -> Result<&str, String> {
        (self.state == LetterState::Approved)
            .then_some(self.text.as_str())
            .ok_or_else(|| "that letter is not approved".into())
    }

    /// An email that her mail program opens as a draft. `to` may be blank.
    pub fn eml(&self, to: &str) -> Result<String, String> {
        let (text, to) = (self.approved_text()?.replace('\n', "\r\n"), to.trim());
        let is_plain =
            to.chars().all(|c| c.is_ascii_alphanumeric() || "@._+-".contains(c)) && to.matches('@').count() == 1;
        if !to.is_empty() && !is_plain {
            return Err(format!("{to:?} is not one email address"));
        }
        let subject = if matches!(self.purpose, Purpose::Chase { .. }) {
            "GST bills to be put right"
        } else {
            "About your price"
        };
        let body: String = text.as_bytes().chunks(BYTES_A_LINE).map(|line| STANDARD.encode(line) + "\r\n").collect();
        Ok(format!(
            "To: {to}\r\nSubject: {subject}\r\nX-Unsent: 1\r\nMIME-Version: 1.0\r\n\
             Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: base64\r\n\r\n{body}"
        ))
    }

    /// A link that opens WhatsApp's own app with the letter typed in. Unlike a web link, it shows the text to no server
    /// until she sends it. With no `phone`, she chooses the chat.
    pub fn whatsapp_link(&self, phone: &str) -> Result<String, String> {
        let text: String = url::form_urlencoded::byte_serialize(self.approved_text()?.as_bytes()).collect();
        let digits = phone.replace(|c: char| " +-()".contains(c), "");
        let to = match digits.trim_start_matches('0') {
            "" => String::new(),
            digits if !(10..=15).contains(&digits.len()) || digits.contains(|c: char| !c.is_ascii_digit()) => {
                return Err(format!("{phone:?} is not a phone number"));
            }
            digits => format!("phone={}{digits}&", if digits.len() == 10 { "91" } else { "" }),
        };
        Ok(format!("whatsapp://send?{to}text={}", text.replace('+', "%20")))
    }
}
