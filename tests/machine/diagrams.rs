//! Diagrams as text: Mermaid, DOT and Markdown.

use statewise::Diagram;
use statewise::order::AnyOrder;

#[statewise::workflow(name = "expense-claim", otherwise = defer)]
mod claim {
    pub struct Data {
        pub cents: u64,
    }

    pub enum State {
        #[deadline("3d", event = Withdraw)]
        UnderReview,
        #[initial]
        #[deadline("1h")]
        Note,
        #[terminal]
        Paid,
        #[terminal(aborted)]
        Withdrawn,
    }

    pub enum Event {
        #[transition(from = Note, to = Paid, guard = is_small(data))]
        #[transition(from = Note, to = UnderReview)]
        #[ignore_in(Paid, when = is_nothing(data))]
        #[escalate_in(Paid)]
        HandIn,
        #[transition(from = UnderReview, guard = is_small(data))]
        Comment,
        #[transition(from = UnderReview, to = Withdrawn)]
        Withdraw,
    }

    fn is_small(data: &Data) -> Result<(), &'static str> {
        if data.cents < 100 { Ok(()) } else { Err("it is large") }
    }

    fn is_nothing(data: &Data) -> bool {
        data.cents == 0
    }
}

#[test]
fn the_readme_shows_the_order_as_it_is_declared() {
    let block = format!("```mermaid\n{}```", Diagram::of::<AnyOrder>().mermaid());
    let readme = include_str!("../../README.md").replace("\r\n", "\n");
    assert!(readme.contains(&block), "README.md must contain this:\n\n{block}");
}

#[test]
fn mermaid_shows_ends_guards_and_deadlines_and_avoids_its_keywords() {
    let expected = "\
stateDiagram-v2
    UnderReview: Under review
    UnderReview: ↻ Comment<br>if is small
    _Note: Note
    _Note: overdue after 1h
    [*] --> _Note
    UnderReview --> Withdrawn: Withdraw<br>or after 3d
    _Note --> UnderReview: Hand in<br>otherwise
    _Note --> Paid: Hand in<br>if is small
    Paid --> [*]
    Withdrawn --> [*]
";
    assert_eq!(Diagram::of::<claim::AnyClaim>().mermaid(), expected);
}

#[test]
fn dot_shows_the_same_and_stresses_the_way_to_an_end_that_is_not_aborted() {
    let dot = Diagram::of::<claim::AnyClaim>().dot();
    for line in [
        r#"digraph "Expense claim" {"#,
        r#""[start]" -> "Note""#,
        r#""Paid" [label=<<b>Paid</b>>, peripheries=2]"#,
        r#""Note" -> "Paid" [label=" Hand in \n if is small ", penwidth=2.5, weight=20]"#,
        r#""UnderReview" -> "Withdrawn" [label=" Withdraw \n or after 3d "]"#,
    ] {
        assert!(dot.lines().any(|it| it.trim() == line), "{line} is not in {dot}");
    }
}

#[test]
fn markdown_answers_every_pair() {
    let markdown = Diagram::of::<claim::AnyClaim>().markdown();
    let is_pair = |line: &&str| line.starts_with("| ") && line[2..].starts_with(char::is_uppercase);
    let expected = [
        "| HandIn | deferred |",
        "| Comment | **applied, and stays** if `is_small`; else rejected |",
        "| Withdraw | **goes to Withdrawn** |",
        "| HandIn | **goes to Paid** if `is_small`; else **goes to UnderReview** |",
        "| Comment | deferred |",
        "| Withdraw | deferred |",
        "| HandIn | ignored if `is_nothing`; else escalated and held |",
        "| Comment | rejected |",
        "| Withdraw | rejected |",
        "| HandIn | rejected |",
        "| Comment | rejected |",
        "| Withdraw | rejected |",
    ];
    assert_eq!(markdown.lines().filter(is_pair).collect::<Vec<_>>(), expected);
    assert!(markdown.starts_with("### UnderReview\n\nAfter 3d, Withdraw fires.\n"), "{markdown}");
    assert!(markdown.contains("### Note\n\nInstances start here.\n"), "{markdown}");
}
