//! Knows a message again when a later export shows it under a new name, date or wording.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{SalesError, Warehouse};
use crate::import::ChatMessage;

/// A reading and its problem, by the message's text.
type Readings = HashMap<String, (Option<String>, Option<String>)>;

struct Stored {
    id: String,
    at: String,
    sender: String,
    party: String,
    text: String,
}

/// The same moment, had the day been taken for the month.
fn swapped(at: &str) -> Option<String> {
    Some(format!("{}{}-{}{}", at.get(..5)?, at.get(8..10)?, at.get(5..7)?, at.get(10..)?))
}

impl Warehouse {
    /// Leaves one form of each message between the warehouse and `messages`, and returns the stored readings.
    pub(super) fn drop_earlier_forms(
        &self,
        messages: &mut Vec<&ChatMessage>,
        senders: &BTreeSet<&str>,
        party: Option<&str>,
        is_order_certain: bool,
        notes: &mut Vec<String>,
    ) -> Result<Readings, SalesError> {
        let (mut stored, mut readings) = (Vec::new(), Readings::new());
        let mut select =
            self.connection.prepare("SELECT id, at, sender, party, text, reading, problem FROM messages")?;
        for row in select.query_map([], |row| row.try_into())? {
            let (id, at, sender, party, text, reading, problem): (_, _, _, _, String, Option<String>, _) = row?;
            readings.extend(reading.is_some().then(|| (text.clone(), (reading, problem))));
            stored.push(Stored { id, at, sender, party, text });
        }
        let now: HashMap<(String, &str), &str> =
            messages.iter().map(|it| ((it.minute(), it.text.as_str()), it.sender.as_str())).collect();
        let edited: HashSet<(String, &str)> =
            messages.iter().filter(|it| it.is_edited).map(|it| (it.minute(), it.sender.as_str())).collect();
        let sender_now = |at: &str, text: &str| now.get(&(at.to_owned(), text)).copied();
        // Two people hardly send the same words in the same minute.
        let renamed: BTreeMap<&str, &str> = stored
            .iter()
            .filter(|old| !senders.contains(old.sender.as_str()))
            .filter_map(|old| Some((old.sender.as_str(), sender_now(&old.at, &old.text)?)))
            .collect();
        let overlaps = stored.iter().any(|old| sender_now(&old.at, &old.text).is_some());
        let (mut replaced, mut better_dated, mut reworded) = (0, HashSet::new(), HashSet::new());
        for old in &stored {
            let is_here = sender_now(&old.at, &old.text).is_some();
            let is_renamed = [&old.sender, &old.party].iter().any(|name| renamed.contains_key(name.as_str()));
            let is_this_chat = is_renamed || party.unwrap_or(&old.sender) == old.party;
            let is_edited = edited.contains(&(old.at.clone(), old.sender.as_str()));
            let other_day =
                swapped(&old.at).filter(|at| is_this_chat && !is_here && sender_now(at, &old.text).is_some());
            if is_here && is_renamed || !is_here && is_this_chat && is_edited || other_day.is_some() && is_order_certain
            {
                replaced += self.connection.execute("DELETE FROM messages WHERE id = ?", [&old.id])?;
            } else {
                reworded
                    .extend((!is_here && is_this_chat && overlaps).then_some((old.at.as_str(), old.sender.as_str())));
                better_dated.extend(other_day.map(|at| (at, old.text.as_str())));
            }
        }
        for (old, new) in &renamed {
            self.connection.execute("UPDATE messages SET sender = ?2 WHERE sender = ?1", (old, new))?;
            self.connection.execute("UPDATE messages SET party = ?2 WHERE party = ?1", (old, new))?;
            notes.push(format!(
                "{old} and {new} sent the same messages at the same times, and are taken as one person."
            ));
        }
        messages.retain(|message| !better_dated.contains(&(message.minute(), message.text.as_str())));
        // An export from before an edit has other words, with no mark, in the edited message's place.
        let (known, before): (HashSet<_>, _) =
            (stored.iter().map(|it| (it.at.as_str(), it.text.as_str())).collect(), messages.len());
        messages.retain(|message| {
            let at = message.minute();
            !reworded.contains(&(&at, &message.sender)) || known.contains(&(&at, &message.text))
        });
        let outdated = before - messages.len();
        notes.extend(
            (outdated > 0)
                .then(|| format!("An earlier import words {outdated} of its messages differently, and stands.")),
        );
        notes
            .extend((replaced > 0).then(|| format!("{replaced} of its messages replace earlier forms of themselves.")));
        Ok(readings)
    }
}

#[cfg(test)]
mod tests {
    use crate::sales::{Source, Warehouse};

    #[test]
    fn a_chat_exported_again_counts_once() {
        let first = "10/3/26, 2:05 pm - Ravi: send 40 diya at 85\n10/5/26, 2:05 pm - Ravi: send 9 cups";
        let later = format!("{first}\n11/2/26, 2:05 pm - Ravi: send 7 cups");
        let edited = first.replace("40 diya at 85", "50 diya <This message was edited>");
        for (exports, expected) in [
            ([first, &first.replace("Ravi", "Ravi Bhai")], "03-10 Ravi Bhai 40, 05-10 Ravi Bhai 9"),
            ([first, &edited], "03-10 Ravi 50, 05-10 Ravi 9"),
            ([&edited, first], "03-10 Ravi 50, 05-10 Ravi 9"),
            ([first, &later], "10-03 Ravi 40, 10-05 Ravi 9, 11-02 Ravi 7"),
            ([&later, first], "10-03 Ravi 40, 10-05 Ravi 9, 11-02 Ravi 7"),
            ([first, "10/3/26, 2:05 pm - Ravi: send 8 cups"], "03-10 Ravi 40, 03-10 Ravi 8, 05-10 Ravi 9"),
            ([first, "10/3/26, 2:06 pm - Om: send 9 cups"], "03-10 Ravi 40, 03-10 Om 9, 05-10 Ravi 9"),
        ] {
            let home = tempfile::tempdir().unwrap();
            let warehouse = Warehouse::open(home.path(), Default::default(), jiff::civil::Date::ZERO).unwrap();
            for text in exports {
                let path = home.path().join("chat.txt");
                std::fs::write(&path, text).unwrap();
                warehouse.import(&[(Source::Whatsapp, path)]).unwrap();
            }
            let shown = |it: &crate::sales::Message| {
                format!("{} {} {}", &it.at[5..10], it.party, it.text.split(' ').nth(1).unwrap())
            };
            assert_eq!(warehouse.messages().unwrap().iter().map(shown).collect::<Vec<_>>().join(", "), expected);
        }
    }
}
