//! Each file under `cases/` is one mistake, beside the error that it must cause.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

mod readme;

#[test]
fn mistakes_do_not_compile() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("cases/*/*.rs");
    // The compiler repeats these mistakes in its own words, after ours.
    cases.compile_fail("echoes/*.rs");
}

#[test]
fn each_mistake_causes_one_error_in_its_own_file() {
    let paths: Vec<_> = glob::glob("cases/*/*.stderr").unwrap().map(Result::unwrap).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let (output, name) = (std::fs::read_to_string(&path).unwrap(), path.display());
        let is_headline = |line: &&str| line.starts_with("error") || line.starts_with("warning");
        assert_eq!(output.lines().filter(is_headline).count(), 1, "{name}");

        let place = output.lines().find(|line| line.contains(" --> cases/"));
        assert_eq!(place, output.lines().find(|line| line.contains(" --> ")), "{name}");
        assert!(place.is_some(), "{name}");
    }
}
