//! The README's first screen shows what its own workflow really gives.

include!("parcel.rs");

/// What is inside the README's first code block in this language.
fn block(language: &str) -> String {
    let readme = include_str!("../../README.md").replace("\r\n", "\n");
    let (_, rest) = readme.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

#[test]
fn the_workflow_is_the_one_that_is_tested() {
    assert!(block("rust").starts_with(&include_str!("parcel.rs").replace("\r\n", "\n")));
}

#[test]
fn the_diagram_is_the_one_that_is_drawn() {
    assert_eq!(block("mermaid"), statewise::Diagram::of::<parcel::AnyParcel>().mermaid());
}

#[test]
fn the_error_is_the_compilers_with_lines_left_out() {
    let without_margin = |line: &str| {
        line.trim_start_matches(|it: char| it == ' ' || it.is_ascii_digit()).to_owned()
    };
    let printed = include_str!("../cases/usage/illegal_jump_in_the_readme.stderr");
    let mut printed = printed.lines().map(without_margin);
    for line in block("text").lines().map(without_margin) {
        assert!(printed.any(|it| it == line), "the compiler does not print: {line}");
    }
}
