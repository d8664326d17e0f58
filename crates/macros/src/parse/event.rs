//! The attributes of an event.

use syn::{Attribute, Error, LitBool, Result, Token, Variant};

use super::attributes::{self, Keyword, one_or_more, set_once, take_all, take_flag};
use super::record::Kind;
use super::{Known, hook, variant_record};
use crate::declaration::{Answer, AnswerRule, Event, Transition};

const ANSWERS: [&str; 4] = ["ignore_in", "defer_in", "escalate_in", "reject_in"];

pub fn parse(mut variant: Variant, rename_all: Option<&str>, known: &Known) -> Result<Event> {
    let attrs = &mut variant.attrs;
    // The four kinds are taken together, because their order counts.
    let answers = attrs.extract_if(.., |attr| answer_of(attr).is_some());
    let answers = answers.filter_map(|attr| Some(answer_rule(&attr, answer_of(&attr)?, known)));
    Ok(Event {
        answers: answers.collect::<Result<_>>()?,
        operator: take_flag(attrs, "operator")?.is_some(),
        transitions: take_all(attrs, "transition", |attr| transition(attr, known))?,
        record: variant_record(Kind::Event, variant, rename_all)?,
    })
}

/// The answer that `otherwise = word` or `#[word_in]` stands for.
pub fn answer(word: &str) -> Answer {
    match word.trim_end_matches("_in") {
        "ignore" => Answer::Ignore,
        "defer" => Answer::Defer,
        "escalate" => Answer::Escalate,
        _ => Answer::Reject,
    }
}

fn answer_of(attr: &Attribute) -> Option<Answer> {
    ANSWERS.into_iter().find(|name| attr.path().is_ident(name)).map(answer)
}

fn transition(attr: &Attribute, known: &Known) -> Result<Transition> {
    let (mut from, mut to, mut guard, mut action, mut method) = (None, None, None, None, None);
    attributes::arguments(attr, |input| {
        let key = Keyword::key(input, &["from", "to", "guard", "action", "method"])?;
        match key.word {
            "from" => set_once(&mut from, &key, one_or_more(input)?),
            "to" => set_once(&mut to, &key, hook::construction(input, |name| known.state(name))?),
            "guard" => set_once(&mut guard, &key, input.parse()?),
            "action" => set_once(&mut action, &key, input.parse()?),
            _ => set_once(&mut method, &key, input.parse()?),
        }
    })?;
    let Some(from) = from.filter(|states| !states.is_empty()) else {
        let message = "a transition needs a source: `from = State`, or `from = [One, Another]`";
        return Err(Error::new_spanned(attr, message));
    };
    let from = from.into_iter().map(|name| known.state(name)).collect::<Result<_>>()?;
    Ok(Transition { from, to, guard, action, method })
}

fn answer_rule(attr: &Attribute, answer: Answer, known: &Known) -> Result<AnswerRule> {
    let mut rule = AnswerRule { answer, states: Vec::new(), rest: None, when: None };
    let mut hold = None::<LitBool>;
    let keys: &[_] = if answer == Answer::Escalate { &["when", "hold"] } else { &["when"] };
    attributes::arguments(attr, |input| {
        if input.peek2(Token![=]) {
            let key = Keyword::key(input, keys)?;
            return match key.word {
                "when" => set_once(&mut rule.when, &key, input.parse()?),
                _ => set_once(&mut hold, &key, input.parse()?),
            };
        }
        if let Some(rest) = input.parse::<Option<Token![_]>>()? {
            rule.rest = Some(rest.span);
            return Ok(());
        }
        for name in one_or_more(input)? {
            rule.states.push(known.state(name)?);
        }
        Ok(())
    })?;
    if rule.states.is_empty() && rule.rest.is_none() {
        let message = "name the states that give this answer, or `_` for all the rest";
        return Err(Error::new_spanned(attr, message));
    }
    if hold.is_some_and(|hold| !hold.value) {
        rule.answer = Answer::EscalateWithoutHold;
    }
    Ok(rule)
}
