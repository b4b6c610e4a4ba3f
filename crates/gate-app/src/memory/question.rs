//! What a question is about, and which way it looks along the edges.

/// They ask for impact, and say nothing of the subject.
const IMPACT_WORDS: &str = "affect affects affected impact impacts impacted break breaks broken \
    dependent dependents consumer consumers callers";
/// Before the subject they ask what depends on it, and after it what it depends on.
const VERBS: &str = "depend depends rely relies uses calls imports";
/// Verbs too, but only after the subject: "how do I use it" asks for neither.
const BARE_VERBS: &str = "use call import need needs require requires";
/// They frame a question, and could be some symbol's name too.
const FRAME_WORDS: &str = "what which who where how is are does do would will if i we on upon of \
    to the a in by it change changes changing file files module modules";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Dependents,
    Dependencies,
}

pub struct Asked<'a> {
    pub direction: Option<Direction>,
    subject: Vec<&'a str>,
}

impl<'a> Asked<'a> {
    pub fn of(question: &'a str) -> Self {
        let words = question.split_whitespace().map(|word| word.trim_matches(['?', ',', '`', '"']));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let telling: Vec<_> = words.iter().copied().filter(|it| !is_in(FRAME_WORDS, it)).collect();
        let outwards = match telling[..] {
            [noun, _] if is_in("dependencies", noun) && words.contains(&"of") => Some(noun),
            [_, noun] if is_in("dependencies", noun) => Some(noun),
            [_, .., verb] if is_in(VERBS, verb) => Some(verb),
            [_, .., verb] if is_in(BARE_VERBS, verb) && is_in("what which", words[0]) => {
                Some(verb).filter(|_| words.iter().any(|word| is_in("does do", word)))
            }
            _ => None,
        };
        let (mut pointers, mut subject): (Vec<_>, Vec<_>) =
            words.into_iter().partition(|&word| match outwards {
                Some(pointer) => word == pointer,
                None => is_in(IMPACT_WORDS, word) || is_in(VERBS, word),
            });
        if subject.iter().all(|word| is_in(FRAME_WORDS, word)) {
            // As in "where is impact": the word is itself what is asked about.
            subject.extend(pointers.pop());
        }
        let direction = outwards.map_or(Direction::Dependents, |_| Direction::Dependencies);
        Self { direction: pointers.first().map(|_| direction), subject }
    }

    pub fn subject(&self) -> String {
        self.subject.join(" ")
    }

    /// The subject, if it is one word and so may be a name or a path.
    pub fn name(&self) -> Option<&'a str> {
        let mut telling = self.subject.iter().filter(|word| !is_in(FRAME_WORDS, word));
        telling.next().copied().filter(|_| telling.next().is_none())
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| word.eq_ignore_ascii_case(listed))
}

#[cfg(test)]
mod tests {
    use super::{Direction::*, *};

    #[test]
    fn the_order_of_the_words_gives_the_direction() {
        for (question, direction) in [
            ("What does Cart depend on?", Some(Dependencies)),
            ("which files does `Cart` import", Some(Dependencies)),
            ("dependencies of Cart", Some(Dependencies)),
            ("what depends on Cart", Some(Dependents)),
            ("which files depend on Cart", Some(Dependents)),
            ("what does Cart affect", Some(Dependents)),
            ("what breaks if I change Cart", Some(Dependents)),
            ("where is Cart", None),
        ] {
            let asked = Asked::of(question);
            assert_eq!((asked.direction, asked.name()), (direction, Some("Cart")), "{question}");
        }
        for question in ["how do I use Cart", "where is the system call", "where is impact"] {
            assert_eq!(Asked::of(question).direction, None, "{question}");
        }
    }
}
