//! Recognises a chat message that is already stored when another export shows it with a different sender name, date,
//! time or wording.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::{SalesError, Warehouse};
use crate::data::import::{Chat, ChatMessage};
use crate::domain::sales::ChatClues;

/// No time zone differs from India's by more than this.
const FURTHEST_ZONE: SignedDuration = SignedDuration::from_hours(18);

/// A reading and its problem, by the message's text.
type Readings = HashMap<String, (Option<String>, Option<String>)>;
/// The minute and the sender of a message, which together identify it even after an edit.
type Slot = (String, String);

struct Stored {
    id: String,
    at: String,
    sender: String,
    party: String,
    text: String,
}

/// The timestamp as it would read if its day and month were swapped.
fn with_day_and_month_swapped(at: &str) -> Option<String> {
    Some(format!("{}{}-{}{}", at.get(..5)?, at.get(8..10)?, at.get(5..7)?, at.get(10..)?))
}

/// If one of `fresh` is the message `old` as a phone in another time zone would show it, returns its time.
fn in_another_zone(old: &Stored, fresh: &BTreeSet<(&str, DateTime)>) -> Option<String> {
    let (text, at) = (old.text.as_str(), old.at.parse::<DateTime>().ok()?);
    let mut near = fresh.range((text, at.saturating_sub(FURTHEST_ZONE))..=(text, at.saturating_add(FURTHEST_ZONE)));
    near.find(|(_, other)| other.duration_since(at).as_mins() % 15 == 0)
        .map(|(_, other)| ChatMessage::minute_of(*other))
}

fn note_of(count: usize, what: &str) -> Option<String> {
    (count > 0).then(|| format!("{what}: {count}."))
}

impl Warehouse {
    /// Makes sure that only one version of each message is kept, from either the warehouse or `chat`. Returns the
    /// messages to store, and the readings that are already stored.
    pub(super) fn drop_earlier_forms<'a>(
        &self,
        chat: &'a Chat,
        party: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<&'a ChatMessage>, Readings), SalesError> {
        // With no number in it, a message holds no order and no price, and need not be kept.
        let mut messages: Vec<_> =
            chat.messages.iter().filter(|message| ChatClues::may_matter(&message.text)).collect();
        let (stored, readings) = self.stored()?;
        let now: HashMap<(String, &str), &str> =
            messages.iter().map(|it| ((it.minute(), it.text.as_str()), it.sender.as_str())).collect();
        let sender_now = |at: &str, text: &str| now.get(&(at.to_owned(), text)).copied();
        let senders = chat.senders();
        // Two people are very unlikely to send the same words in the same minute, so that means that a contact was
        // renamed.
        let renamed: BTreeMap<&str, &str> = stored
            .iter()
            .filter(|old| !senders.contains(old.sender.as_str()))
            .filter_map(|old| Some((old.sender.as_str(), sender_now(&old.at, &old.text)?)))
            .collect();
        self.rename(&renamed, notes)?;
        let (edited, outdated) = self.note_edits(chat, party)?;
        let known: HashSet<(&str, &str)> = stored.iter().map(|it| (it.at.as_str(), it.text.as_str())).collect();
        let is_new = |message: &ChatMessage| !known.contains(&(message.minute().as_str(), message.text.as_str()));
        let fresh: BTreeSet<_> = messages.iter().filter(|it| is_new(it)).map(|it| (it.text.as_str(), it.at)).collect();

        let (mut replaced, mut retimed) = (0, HashSet::new());
        for old in &stored {
            let is_renamed = [&old.sender, &old.party].iter().any(|name| renamed.contains_key(name.as_str()));
            let is_here = sender_now(&old.at, &old.text).is_some();
            let is_gone = !is_here && (is_renamed || party.unwrap_or(&old.sender) == old.party);
            let slot = (old.at.clone(), (*renamed.get(old.sender.as_str()).unwrap_or(&&*old.sender)).to_owned());
            let other_day =
                with_day_and_month_swapped(&old.at).filter(|at| is_gone && sender_now(at, &old.text).is_some());
            if is_here && is_renamed
                || is_gone && edited.contains(&slot)
                || other_day.is_some() && chat.is_order_certain
            {
                replaced += self.connection.execute("DELETE FROM messages WHERE id = ?", [&old.id])?;
            } else if is_gone {
                let other_time =
                    || in_another_zone(old, &fresh).filter(|at| sender_now(at, &old.text) == Some(&slot.1));
                retimed.extend(other_day.or_else(other_time).map(|at| (at, old.text.as_str())));
            }
        }
        let offered = messages.len();
        messages.retain(|message| !retimed.contains(&(message.minute(), message.text.as_str())));
        let timely = messages.len();
        messages.retain(|message| !(outdated.contains(&(message.minute(), message.sender.clone())) && is_new(message)));
        notes.extend(note_of(replaced, "Earlier forms of its messages that it replaces or deletes"));
        notes.extend(note_of(offered - timely, "Left out, since an earlier import has them at another date or hour"));
        notes
            .extend(note_of(timely - messages.len(), "Left out, since an earlier import shows them edited or deleted"));
        Ok((messages, readings))
    }

    fn stored(&self) -> Result<(Vec<Stored>, Readings), SalesError> {
        let (mut stored, mut readings) = (Vec::new(), Readings::new());
        let mut select =
            self.connection.prepare("SELECT id, at, sender, party, text, reading, problem FROM messages")?;
        for row in select.query_map([], |row| row.try_into())? {
            let (id, at, sender, party, text, reading, problem): (_, _, _, _, String, Option<String>, _) = row?;
            readings.extend(reading.is_some().then(|| (text.clone(), (reading, problem))));
            stored.push(Stored { id, at, sender, party, text });
        }
        Ok((stored, readings))
    }

    fn rename(&self, renamed: &BTreeMap<&str, &str>, notes: &mut Vec<String>) -> Result<(), SalesError> {
        for (old, new) in renamed {
            for (table, column) in
                [("messages", "sender"), ("messages", "party"), ("edits", "sender"), ("edits", "party")]
            {
                let update = format!("UPDATE OR REPLACE {table} SET {column} = ?2 WHERE {column} = ?1");
                self.connection.execute(&update, (old, new))?;
            }
            notes.push(format!(
                "{old} and {new} sent the same messages at the same times, and are taken as one person."
            ));
        }
        Ok(())
    }

    /// Records the edits that `chat` shows. Returns the edited messages for which `chat` has the latest version, and
    /// those for which an earlier import has.
    fn note_edits(&self, chat: &Chat, party: Option<&str>) -> Result<(HashSet<Slot>, HashSet<Slot>), SalesError> {
        let until = chat.messages.iter().map(|message| message.at).max().map(ChatMessage::minute_of);
        let mut upsert = self.connection.prepare(
            "INSERT INTO edits VALUES (?1, ?2, coalesce(?3, ?2), ?4) ON CONFLICT DO UPDATE SET seen_until = ?4 WHERE seen_until <= ?4",
        )?;
        let mut edited = HashSet::new();
        for message in chat.messages.iter().filter(|message| message.is_edited) {
            let slot = (message.minute(), message.sender.clone());
            if upsert.execute((&slot.0, &slot.1, party, &until))? > 0 {
                edited.insert(slot);
            }
        }
        let mut select = self.connection.prepare("SELECT at, sender FROM edits WHERE party = coalesce(?, sender)")?;
        let all: HashSet<Slot> = select.query_map([party], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let outdated = &all - &edited;
        Ok((edited, outdated))
    }
}

#[cfg(test)]
mod tests {
    use crate::data::sales::{Message, Warehouse};
    use crate::domain::sales::Source;

    const FIRST: &str = "10/3/26, 2:05 pm - Ravi: send 40 diya at 85\n10/5/26, 2:05 pm - Ravi: send 9 cups";

    fn check(exports: [&str; 2], expected: &str) {
        let home = tempfile::tempdir().unwrap();
        let warehouse = Warehouse::open(home.path(), Default::default(), jiff::civil::Date::ZERO).unwrap();
        for text in exports {
            let path = home.path().join("chat.txt");
            std::fs::write(&path, text).unwrap();
            warehouse.import(&[(Source::Whatsapp, path)]).unwrap();
        }
        let shown = |it: &Message| format!("{} {} {}", &it.at[5..10], it.party, it.text.split(' ').nth(1).unwrap());
        let found = warehouse.messages().unwrap().iter().map(shown).collect::<Vec<_>>().join(", ");
        assert_eq!(found, expected, "{exports:?}");
    }

    #[test]
    fn a_chat_exported_again_counts_once() {
        let later = format!("{FIRST}\n11/2/26, 2:05 pm - Ravi: send 7 cups");
        check([FIRST, &FIRST.replace("Ravi", "Ravi Bhai")], "03-10 Ravi Bhai 40, 05-10 Ravi Bhai 9");
        check([FIRST, &later], "10-03 Ravi 40, 10-05 Ravi 9, 11-02 Ravi 7");
        check([&later, FIRST], "10-03 Ravi 40, 10-05 Ravi 9, 11-02 Ravi 7");
        check([FIRST, &FIRST.replace("2:05 pm", "10:35 am")], "03-10 Ravi 40, 05-10 Ravi 9");
    }

    #[test]
    fn an_edit_or_a_deletion_stands_whichever_export_comes_first() {
        let reworded = |text: &str| FIRST.replace("send 40 diya at 85", text);
        let once = reworded("send 50 diya <This message was edited>");
        let twice = reworded("send 60 diya <This message was edited>") + "\n10/5/26, 3:00 pm - Ravi: thanks";
        for (older, newer, expected) in [
            (FIRST, once.as_str(), "03-10 Ravi 50, 05-10 Ravi 9"),
            (FIRST, once.lines().next().unwrap(), "03-10 Ravi 50, 05-10 Ravi 9"),
            (&once, &twice, "03-10 Ravi 60, 05-10 Ravi 9"),
            (FIRST, &reworded("This message was deleted"), "05-10 Ravi 9"),
            (FIRST, &reworded("sorry, none <This message was edited>"), "05-10 Ravi 9"),
        ] {
            check([older, newer], expected);
            check([newer, older], expected);
        }
        check([FIRST, &once.replace("Ravi", "Om")], "03-10 Om 50, 05-10 Om 9");
        check([&once.replace("Ravi", "Om"), FIRST], "03-10 Ravi 50, 05-10 Ravi 9");
    }

    #[test]
    fn another_message_is_never_taken_for_an_earlier_one() {
        check([FIRST, "10/3/26, 2:05 pm - Ravi: send 8 cups"], "03-10 Ravi 40, 03-10 Ravi 8, 05-10 Ravi 9");
        check([FIRST, "10/3/26, 2:06 pm - Om: send 9 cups"], "03-10 Ravi 40, 03-10 Om 9, 05-10 Ravi 9");
        let repeated = format!("{FIRST}\n10/5/26, 3:05 pm - Ravi: send 9 cups");
        check([FIRST, &repeated], "03-10 Ravi 40, 05-10 Ravi 9, 05-10 Ravi 9");
    }
}
