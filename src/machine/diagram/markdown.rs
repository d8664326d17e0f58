//! Every state and event pair with its answer, as Markdown tables.

use std::fmt::{self, Display, Formatter};

use crate::machine::graph::{Answer, Graph, State};

pub struct Markdown<'a>(pub &'a Graph);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let graph = self.0;
        for (index, state) in graph.states.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(f, "{gap}### {}\n", state.variant.name)?;
            for fact in facts(graph, index, state) {
                writeln!(f, "{fact}\n")?;
            }
            writeln!(f, "| event | what happens |\n| --- | --- |")?;
            for (event, declared) in graph.events.iter().enumerate() {
                let cases = cases(graph, index, event).join("; else ");
                writeln!(f, "| {} | {cases} |", declared.variant.name)?;
            }
        }
        Ok(())
    }
}

fn facts(graph: &Graph, index: usize, state: &State) -> impl Iterator<Item = String> {
    let deadline = state.deadline.map(|deadline| {
        let when = match deadline.after {
            Some(_) => format!("After {}", deadline.label),
            None => format!("At `{}`", deadline.label),
        };
        match deadline.event {
            Some(event) => format!("{when}, {} fires.", graph.events[event].variant.name),
            None => format!("{when}, an instance is overdue."),
        }
    });
    let initial = (index == graph.initial).then(|| "Instances start here.".to_owned());
    let terminal = state.terminal.then(|| "Instances end here.".to_owned());
    [initial, terminal, deadline].into_iter().flatten()
}

/// What is tried, in order, up to the first case that always applies.
fn cases(graph: &Graph, state: usize, event: usize) -> Vec<String> {
    let transitions = graph.transitions_of(state, event).map(|it| match it.to {
        Some(to) => (format!("**goes to {}**", graph.states[to].variant.name), it.guard),
        None => ("**applied, and stays**".to_owned(), it.guard),
    });
    let answers = (graph.answers.iter().filter(|it| (it.state, it.event) == (state, event)))
        .map(|it| (participle(it.answer).to_owned(), it.when));
    let mut cases = Vec::new();
    for (effect, condition) in transitions.chain(answers) {
        let Some(condition) = condition else {
            cases.push(effect);
            return cases;
        };
        cases.push(format!("{effect} if `{condition}`"));
    }
    cases.push(participle(graph.undeclared_answer(state, event)).to_owned());
    cases
}

fn participle(answer: Answer) -> &'static str {
    match answer {
        Answer::Ignore => "ignored",
        Answer::Defer => "deferred",
        Answer::Escalate => "escalated and held",
        Answer::EscalateWithoutHold => "escalated",
        Answer::Reject => "rejected",
    }
}
