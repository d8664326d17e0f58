//! The pages in `docs/`: their Rust is compiled, and their links work in rustdoc too.

use std::fs;

const MANUAL: &str = include_str!("../../src/manual/mod.rs");

/// These are the documentation of a module or a crate of their own.
const COMPILED_ELSEWHERE: [&str; 3] = ["console.md", "kafka.md", "telemetry.md"];

/// The file name and the text of each page.
fn pages() -> impl Iterator<Item = (String, String)> {
    let files = fs::read_dir("docs").unwrap().map(Result::unwrap);
    let pages = files.filter(|it| it.path().extension().is_some_and(|it| it == "md"));
    pages.map(|it| (it.file_name().into_string().unwrap(), fs::read_to_string(it.path()).unwrap()))
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    for (name, _) in pages().filter(|(_, text)| text.contains("```rust")) {
        let is_compiled = MANUAL.contains(&name) || COMPILED_ELSEWHERE.contains(&&*name);
        assert!(is_compiled, "add {name} to src/manual/mod.rs");
    }
}

#[test]
fn every_link_between_pages_has_a_target_in_rustdoc() {
    let redirected = include_str!("../../src/manual/links.md");
    for (name, text) in pages().filter(|(name, _)| MANUAL.contains(&format!(": \"{name}\""))) {
        for target in text.split("](").skip(1).filter_map(|it| it.split(')').next()) {
            assert!(!target.contains(".md"), "{name}: link to {target} by a label");
        }
        for (label, _) in text.lines().filter_map(|it| it.strip_prefix('[')?.split_once("]: ")) {
            assert!(redirected.contains(&format!("[{label}]: ")), "add {label} to links.md");
        }
    }
}
