//! Puts amounts that are spelt out in English or Hindi into digits, so that "dedh lakh" reads as "150000" does.
//!
//! Words that could be read in two ways, or only in part, are left as they are. She is then asked for the amount in digits.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use rust_decimal::Decimal;

use crate::domain::money::parse_decimal;
use crate::support::pattern::pattern;

pub(crate) const ENGLISH_TO_19: &str = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen";
pub(crate) const ENGLISH_TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
/// Hindi has a word of its own for each number from 1 to 99. A bar separates the spellings of one.
const HINDI_IN_LATIN: &str = "ek do teen char panch|pach chhe|chhah|che saat aath nau das \
    gyarah|gyara barah|bara terah chaudah pandrah|pandra solah|sola satrah|satra atharah|athara unnis bees \
    ikkis bais teis chaubis pachis chhabbis sattais athais untis tees \
    ikattis|iktis battis taintis chauntis paintis|pentis chhattis saintis adtis|artis untalis chalis \
    iktalis bayalis taintalis chauvalis|chavalis paintalis|pentalis chhiyalis saintalis adtalis|artalis unchas pachas \
    ikyavan bavan tirpan chauvan pachpan chhappan sattavan athavan unsath saath \
    iksath basath tirsath chausath|chaunsath painsath|pensath chhiyasath sadsath|sarsath adsath|arsath unhattar sattar \
    ikhattar bahattar tihattar chauhattar pachhattar chhihattar sathattar athhattar unasi assi \
    ikyasi bayasi tirasi chaurasi pachasi chhiyasi sattasi athasi navasi nabbe \
    ikyanve banve tiranve chauranve pachanve chhiyanve sattanve athanve ninyanve";
const HINDI_IN_DEVANAGARI: &str = "एक दो तीन चार पाँच छह|छः|छे सात आठ नौ दस \
    ग्यारह बारह तेरह चौदह पंद्रह|पन्द्रह सोलह सत्रह अठारह|अट्ठारह उन्नीस बीस \
    इक्कीस बाईस|बाइस तेईस चौबीस पच्चीस|पचीस छब्बीस सत्ताईस|सत्ताइस अट्ठाईस|अट्ठाइस उनतीस तीस \
    इकतीस बत्तीस तैंतीस चौंतीस पैंतीस छत्तीस सैंतीस अड़तीस उनतालीस चालीस \
    इकतालीस बयालीस तैंतालीस चौवालीस|चवालीस पैंतालीस छियालीस सैंतालीस अड़तालीस उनचास पचास \
    इक्यावन बावन तिरपन चौवन पचपन छप्पन सत्तावन अट्ठावन उनसठ साठ \
    इकसठ बासठ तिरसठ चौंसठ पैंसठ छियासठ सड़सठ अड़सठ उनहत्तर सत्तर \
    इकहत्तर बहत्तर तिहत्तर चौहत्तर पचहत्तर छिहत्तर सतहत्तर अठहत्तर उन्यासी|उनासी अस्सी \
    इक्यासी बयासी तिरासी चौरासी पचासी छियासी सत्तासी अट्ठासी नवासी नब्बे \
    इक्यानवे बानवे तिरानवे चौरानवे पचानवे छियानवे सत्तानवे अट्ठानवे निन्यानवे";
/// Numbers that are also everyday words, as "do" is in "5000 do" (give 5000). None can end an amount.
const ALSO_EVERYDAY_WORDS: [&str; 6] = ["do", "दो", "teen", "char", "saat", "saath"];
/// By itself, each of these is seldom the number that it sounds like.
const MORE_OFTEN_NO_NUMBER: [&str; 9] = ["do", "दो", "tin", "saath", "sath", "sat", "bara", "terra", "bis"];
const DOZEN: [&str; 3] = ["dozen", "darjan", "दर्जन"];

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Spelt(Decimal),
    Digits(Decimal),
    /// What a word such as "sawa" adds to the number after it.
    Fraction(Decimal),
    /// As in "two and a half".
    Half,
    Hundred,
    /// A thousand, a lakh or a crore.
    Scale(u32),
    Percent,
    /// It may stand inside an amount, and adds nothing.
    Joining,
    /// It changes an amount in a way that is not read here.
    Unread,
    Other,
}

pattern!(WORD = r"[0-9]+(?:[,.][0-9]+)*\w*|\w+|%");

static MEANINGS: LazyLock<HashMap<String, Word>> = LazyLock::new(|| {
    let counted = |words: &'static str, first: usize, step: usize| {
        words.split_whitespace().zip((first..).step_by(step)).map(|(word, count)| (word, Word::Spelt(count.into())))
    };
    let others = [
        ("dedh|derh|डेढ़", Word::Spelt(Decimal::new(15, 1))),
        ("dhai|adhai|ढाई|अढ़ाई", Word::Spelt(Decimal::new(25, 1))),
        ("sawa|सवा", Word::Fraction(Decimal::new(25, 2))),
        ("sadhe|sade|sarhe|साढ़े|साड़े", Word::Fraction(Decimal::new(50, 2))),
        ("paune|pone|पौने", Word::Fraction(Decimal::new(-25, 2))),
        ("half", Word::Half),
        ("hundred|sau|सौ", Word::Hundred),
        ("thousand|hazar|हज़ार", Word::Scale(1000)),
        ("lakh|lakhs|lac|lacs|लाख", Word::Scale(100_000)),
        ("crore|crores|karod|करोड़", Word::Scale(10_000_000)),
        ("%|percent|pratishat|taka|take|प्रतिशत|परसेंट|फ़ीसदी", Word::Percent),
        ("and|a", Word::Joining),
        ("point|quarter|adha|आधा|million|minus", Word::Unread),
    ];
    let all = (counted(ENGLISH_TO_19, 1, 1).chain(counted(ENGLISH_TENS, 20, 10)))
        .chain(counted(HINDI_IN_LATIN, 1, 1).chain(counted(HINDI_IN_DEVANAGARI, 1, 1)))
        .chain(others);
    all.flat_map(|(spellings, word)| spellings.split('|').map(move |it| (sound_of(it), word))).collect()
});

/// One form for the ways in which people spell a word, such as "pachees", "pachchis" and "pacchis".
fn sound_of(word: &str) -> String {
    let alike = [("ee", "i"), ("w", "v"), ("z", "j"), ("chch", "ch"), ("ँ", "ं"), ("\u{93C}", "")];
    let with_a_dot = [("\u{95B}", "ज"), ("\u{95C}", "ड"), ("\u{95D}", "ढ"), ("\u{95E}", "फ")];
    let word = alike.iter().chain(&with_a_dot).fold(word.to_lowercase(), |word, (from, to)| word.replace(from, to));
    let mut letters: Vec<char> = word.chars().collect();
    letters.dedup_by(|letter, before| letter == before && letter.is_ascii());
    letters.into_iter().collect()
}

fn meaning_of(word: &str) -> Word {
    let spelt = || MEANINGS.get(&sound_of(word)).copied().unwrap_or(Word::Other);
    parse_decimal(word).filter(|value| *value < Decimal::from(u32::MAX)).map_or_else(spelt, Word::Digits)
}

/// `text`, with each spelt amount and percentage that has only one reading put into digits.
pub(crate) fn in_digits(text: &str) -> String {
    let words = words_in(text);
    let (mut written, mut copied_to) = (String::new(), 0);
    for run in runs_of_number_words(text, &words) {
        let meaning_at = |at: usize| words.get(at).map(|(_, word)| *word);
        let (first, last) = (&words[run.start].0, &words[run.end - 1].0);
        let meanings: Vec<Word> = words[run.clone()].iter().map(|(_, word)| *word).collect();
        let is_a_size = |word: &Word| matches!(word, Word::Hundred | Word::Scale(_));
        let is_a_figure = meanings.iter().any(is_a_size) || meaning_at(run.end) == Some(Word::Percent);
        let is_spelt = meanings.iter().any(|word| matches!(word, Word::Spelt(_) | Word::Fraction(_) | Word::Hundred));
        // In "ek lakh bayees hazaar", a word that is spelt in some unknown way hides a part of the amount.
        let goes_on =
            meaning_at(run.end) == Some(Word::Other) && meaning_at(run.end + 1).as_ref().is_some_and(is_a_size);
        let ends_in_doubt =
            meanings.len() > 1 && ALSO_EVERYDAY_WORDS.iter().any(|it| sound_of(it) == sound_of(&text[last.clone()]));
        if let Some(value) = value_of(&meanings).filter(|_| is_a_figure && is_spelt && !goes_on && !ends_in_doubt) {
            written.push_str(&text[copied_to..first.start]);
            written.push_str(&value.normalize().to_string());
            copied_to = last.end;
        }
    }
    written + &text[copied_to..]
}

/// The numbers above one that `text` spells out with no "hundred" or "lakh", such as the 8 of "eight lamps" and the 24 of
/// "two dozen". Many are not counts, as in "five star hotel", so they stay in words and the model decides.
pub(crate) fn possible_counts(text: &str) -> Vec<Decimal> {
    let words = words_in(text);
    let text_of = |at: usize| words.get(at).map(|(place, _)| text[place.clone()].to_lowercase()).unwrap_or_default();
    let is_dozen = |at: usize| DOZEN.contains(&text_of(at).as_str());
    let runs = runs_of_number_words(text, &words);
    let spelt = runs.iter().filter_map(|run| {
        let meanings: Vec<Word> = words[run.clone()].iter().map(|(_, word)| *word).collect();
        let is_a_count = !MORE_OFTEN_NO_NUMBER.contains(&text_of(run.start).as_str())
            && !is_dozen(run.end)
            && meanings.iter().all(|word| matches!(word, Word::Spelt(_) | Word::Hundred));
        if meanings == [Word::Hundred] {
            Some(Decimal::ONE_HUNDRED)
        } else {
            value_of(&meanings).filter(|_| is_a_count)
        }
    });
    let dozens = (0..words.len()).filter(|at| is_dozen(*at)).filter_map(|at| {
        let mut before = words[..at].iter().rev().map(|(_, word)| *word).filter(|word| *word != Word::Joining);
        let how_many = match (before.next(), before.next()) {
            (_, Some(Word::Spelt(_) | Word::Digits(_) | Word::Fraction(_))) | (Some(Word::Unread), _) => return None,
            (Some(Word::Spelt(number) | Word::Digits(number)), _) => number,
            (Some(Word::Half), _) => Decimal::new(5, 1),
            _ => Decimal::ONE,
        };
        Some((how_many * Decimal::from(12)).normalize())
    });
    spelt.chain(dozens).filter(|count| count.is_integer() && *count > Decimal::ONE).collect()
}

fn words_in(text: &str) -> Vec<(Range<usize>, Word)> {
    WORD.find_iter(text).map(|found| (found.range(), meaning_of(found.as_str()))).collect()
}

/// The positions of each stretch of number words that only spaces and hyphens separate.
fn runs_of_number_words(text: &str, words: &[(Range<usize>, Word)]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, (place, word)) in words.iter().enumerate() {
        if matches!(word, Word::Other | Word::Percent | Word::Joining) {
            continue;
        }
        let continues = |run: &Range<usize>| {
            let gap = &text[words[run.end - 1].0.end..place.start];
            // In "do lakh 18%", the rate is no part of the amount.
            let is_a_rate = words.get(at + 1).is_some_and(|(_, next)| *next == Word::Percent)
                && matches!(words[run.end - 1].1, Word::Hundred | Word::Scale(_));
            !is_a_rate
                && words[run.end..at].iter().all(|(_, word)| *word == Word::Joining)
                && gap.chars().all(|c| c.is_alphabetic() || c == ' ' || c == '-')
        };
        match runs.last_mut() {
            Some(run) if continues(run) => run.end = at + 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

/// `None` unless the words are one whole number.
fn value_of(words: &[Word]) -> Option<Decimal> {
    let (mut total, mut last_scale) = (Decimal::ZERO, u32::MAX);
    // The number that waits for its scale, and the fraction that waits for its number.
    let (mut count, mut fraction): (Option<Decimal>, Option<Decimal>) = (None, None);
    for word in words {
        // "Sawa lakh" is one lakh and a quarter.
        let multiplier = count.or(fraction.map(|it| Decimal::ONE + it));
        match *word {
            Word::Spelt(number) | Word::Digits(number) => {
                let number = number + fraction.take().unwrap_or_default();
                let room = if number < Decimal::TEN { Decimal::TEN } else { Decimal::ONE_HUNDRED };
                let has_room = |count: Decimal| count > Decimal::TEN && (count % room).is_zero() && number < room;
                count = Some(count.map_or(Some(number), |count| has_room(count).then(|| count + number))?);
            }
            Word::Fraction(part) if count.is_none() && fraction.is_none() => fraction = Some(part),
            Word::Half => count = Some(count.filter(|it| *it < Decimal::ONE_HUNDRED)? + Decimal::new(5, 1)),
            Word::Hundred => {
                (count, fraction) =
                    (Some(multiplier.filter(|it| *it < Decimal::ONE_HUNDRED)? * Decimal::ONE_HUNDRED), None);
            }
            Word::Scale(scale) if scale < last_scale => {
                total += multiplier? * Decimal::from(scale);
                (count, fraction, last_scale) = (None, None, scale);
            }
            Word::Joining => {}
            _ => return None,
        }
    }
    // A small number after a lakh may as well be a count of goods, or a rate.
    let is_loose = !total.is_zero() && count.is_some() && !words.contains(&Word::Hundred);
    (fraction.is_none() && !is_loose).then(|| total + count.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_amounts_and_rates_in_words() {
        for (spelt, digits) in [
            ("dedh lakh pe atharah percent", "150000 pe 18 percent"),
            ("Sawa lakh 18% GST, saadhe teen hazaar, paune do lakh", "125000 18% GST, 3500, 175000"),
            ("pacchees hazaar paanch sau pachaas ka bill", "25550 ka bill"),
            ("ढाई लाख पर बारह प्रतिशत, पैंसठ हजार", "250000 पर 12 प्रतिशत, 65000"),
            ("a twenty-five thousand order, two hundred and ten", "a 25000 order, 210"),
            ("one and a half lakh, two hundred thousand, 1 lakh bees hazaar, 12 sau", "150000, 200000, 120000, 1200"),
            ("pachas hazaar paanch percent, twenty eight percent", "50000 5 percent, 28 percent"),
        ] {
            assert_eq!(in_digits(spelt), digits);
        }
    }

    #[test]
    fn leaves_alone_what_has_no_single_reading() {
        for text in [
            "ek lakh bayees hazaar",
            "two point five lakh",
            "two lakh and a half",
            "do lakh chalis lamp",
            "paanch sau do",
            "five hundred tin boxes",
            "das bees hazaar",
            "five thousand ten thousand",
            "hazaar rupaye, 2 lakh, bata do, one more, 5 percent",
        ] {
            assert_eq!(in_digits(text), text);
        }
    }

    #[test]
    fn finds_the_words_that_may_be_counts() {
        let counts = |text| possible_counts(text).iter().map(Decimal::to_string).collect::<Vec<_>>().join(" ");
        assert_eq!(counts("nine paintings, आठ लालटेन, twenty five rugs, सौ थैले"), "9 8 25 100");
        assert_eq!(counts("a dozen quilts, or two dozen lamps with half a dozen clocks"), "12 24 6");
        assert_eq!(counts("ek tin ka dibba 500 ka, bata do, GST ke saath"), "");
    }

    #[test]
    fn every_hindi_number_has_spellings_of_its_own() {
        for numbers in [HINDI_IN_LATIN, HINDI_IN_DEVANAGARI] {
            assert_eq!(numbers.split_whitespace().count(), 99);
            for (spellings, number) in numbers.split_whitespace().zip(1..) {
                assert!(spellings.split('|').all(|it| meaning_of(it) == Word::Spelt(number.into())), "{spellings}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn an_amount_that_is_said_in_full_reads_back(parts in proptest::array::uniform3(1..100_usize), hundreds in 1..10_usize) {
            let word = |number: usize| HINDI_IN_DEVANAGARI.split_whitespace().nth(number - 1).unwrap().split('|').next().unwrap();
            let [crores, lakhs, thousands] = parts;
            let text = format!("{} करोड़ {} लाख {} हज़ार {} सौ", word(crores), word(lakhs), word(thousands), word(hundreds));
            prop_assert_eq!(in_digits(&text), (crores * 10_000_000 + lakhs * 100_000 + thousands * 1000 + hundreds * 100).to_string());
        }

        #[test]
        fn no_mixture_of_number_words_panics(text in "((ek|sau|lakh|crore|sawa|half|and|4294967294|1.5|%|₹|दो)[ ,-]?){0,12}") {
            let once = in_digits(&text);
            prop_assert!(once == text || once.contains(|c: char| c.is_ascii_digit()));
        }
    }
}
