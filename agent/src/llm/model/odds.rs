//! How likely the model was to give an answer, from the log-probabilities of its reply's tokens.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How many alternatives a server is asked to list for each token.
pub(super) const ALTERNATIVES: u32 = 10;

/// For each token of a reply, that token and then its alternatives, each with its probability.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Odds(Vec<Vec<(String, f32)>>);

impl Odds {
    /// Reads a list of `{token, logprob, top_logprobs}`, as both Ollama and OpenAI write it. `None` for anything else.
    pub(super) fn from_json(tokens: &Value) -> Option<Self> {
        let pair = |token: &Value| Some((token["token"].as_str()?.to_owned(), token["logprob"].as_f64()?.exp() as f32));
        let place = |token: &Value| {
            let chosen = pair(token)?;
            let others = token["top_logprobs"].as_array().into_iter().flatten().filter_map(pair);
            let others: Vec<_> = others.filter(|(text, _)| *text != chosen.0).collect();
            Some([vec![chosen], others].concat())
        };
        tokens.as_array().filter(|tokens| !tokens.is_empty())?.iter().map(place).collect::<Option<_>>().map(Self)
    }

    /// The probability of `right` where the reply has `given`. Nothing is known past the token at which the two part,
    /// so the rest is taken as certain. `None` if the reply does not have `given`.
    pub fn of(&self, right: &str, given: &str) -> Option<f64> {
        self.in_place_of(right, given, self.reply().rfind(given).filter(|_| !given.is_empty())?)
    }

    /// The probability of `choice` in the field `key` of a JSON reply that has `given` there. The punctuation around
    /// `given` does not count, since a schema may have forced that. `None` if the reply is not such a one.
    pub(crate) fn of_choice(&self, key: &str, choice: &str, given: &str) -> Option<f64> {
        let (reply, key) = (self.reply(), format!("\"{key}\""));
        let after_key = reply.find(&key)? + key.len();
        let start = after_key + reply[after_key..].find(given)?;
        if choice != given {
            return self.in_place_of(choice, given, start);
        }
        let (mut at, mut probability) = (0, 1.0);
        for (token, chance) in self.0.iter().filter_map(|place| place.first()) {
            if at < start + given.len() && at + token.len() > start {
                probability *= f64::from(*chance);
            }
            at += token.len();
        }
        Some(probability)
    }

    fn in_place_of(&self, right: &str, given: &str, start: usize) -> Option<f64> {
        let reply = self.reply();
        let wanted = [&reply[..start], right, &reply[start + given.len()..]].concat().into_bytes();
        let (mut at, mut probability) = (0, 1.0);
        for place in &self.0 {
            let fits = |(token, _): &&(String, f32)| wanted[at..].starts_with(token.as_bytes());
            let end = at + place.first()?.0.len();
            // The token after the answer counts too, since one label may be the beginning of another.
            if end > start && at <= start + right.len() {
                let reaches = |(token, _): &&(String, f32)| at + token.len() > start;
                probability *= place.iter().filter(fits).filter(reaches).map(|(_, it)| f64::from(*it)).sum::<f64>();
            }
            if !place.first().is_some_and(|chosen| fits(&chosen)) {
                break;
            }
            at = end;
        }
        Some(probability.clamp(0.0, 1.0))
    }

    fn reply(&self) -> String {
        self.0.iter().filter_map(|place| Some(place.first()?.0.as_str())).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn follows_the_right_answer_as_far_as_the_reply_did() {
        let token = |text: &str, chance: f64| json!({"token": text, "logprob": chance.ln()});
        let place = |text, chance, others: &[(&str, f64)]| {
            let mut place = token(text, chance);
            place["top_logprobs"] = others.iter().map(|(text, chance)| token(text, *chance)).collect();
            place
        };
        let odds = Odds::from_json(&json!([
            place("{\"label\":\"", 0.1, &[]),
            place("order", 0.5, &[("order", 0.5), ("ref", 0.2), ("refund", 0.1)]),
            place("_status", 0.6, &[("\"}", 0.4)]),
            place("\"}", 1.0, &[]),
        ]));
        let percent = |right| odds.as_ref()?.of(right, "order_status").map(|it| (it * 100.0).round());
        assert_eq!(["order_status", "order", "refund", "₹"].map(percent), [30.0, 20.0, 30.0, 0.0].map(Some));
        let odds = odds.unwrap();
        assert_eq!((odds.of("order", "elsewhere"), odds.of_choice("other", "order", "order")), (None, None));
        let as_a_label = |choice| odds.of_choice("label", choice, "order_status").map(|it| (it * 100.0).round());
        assert_eq!(["order_status", "refund", "label"].map(as_a_label), [30.0, 30.0, 0.0].map(Some));
        assert_eq!([json!(null), json!([{"token": 1}])].map(|it| Odds::from_json(&it)), [None, None]);
    }
}
