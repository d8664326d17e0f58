//! Markdown tables, with each ratio judged against its target.

use std::time::Duration;

use crate::measure::Sample;

pub fn header(columns: &[&str]) {
    row(columns);
    row(&vec!["---"; columns.len()]);
}

pub fn row(cells: &[impl AsRef<str>]) {
    println!("| {} |", cells.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" | "));
}

/// A rate, to three digits.
pub fn rate(rate: f64) -> String {
    let unit = 10f64.powi((rate.log10() as i32 - 2).max(0));
    let digits = format!("{:.0}", (rate / unit).round() * unit);
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        ms if ms < 10.0 => format!("{ms:.2} ms"),
        ms => format!("{} ms", rate(ms)),
    }
}

/// A rate with its 99th percentile of latency.
pub fn sample(sample: Sample) -> String {
    format!("{} ({})", rate(sample.rate), time(sample.p99))
}

/// A ratio, and how it stands to the least that is acceptable and to the goal.
///
/// A goal below the least means that smaller is better.
pub fn judged(ratio: f64, (least, goal): (f64, f64)) -> String {
    let reaches = |target: f64| if goal < least { ratio <= target } else { ratio >= target };
    let verdict = match (reaches(least), reaches(goal)) {
        (_, true) => format!("meets the goal of {goal}×"),
        (true, false) => format!("meets {least}×, misses the goal of {goal}×"),
        (false, false) => format!("**misses {least}×**"),
    };
    format!("{ratio:.2}×, {verdict}")
}

/// Our sample against the fastest of the others.
pub fn against_fastest(ours: Sample, theirs: &[Sample], targets: (f64, f64)) -> String {
    let rival = theirs.iter().max_by(|a, b| a.rate.total_cmp(&b.rate)).unwrap();
    let worse = if ours.p99 > rival.p99 { "; **p99 is worse**" } else { "" };
    judged(ours.rate / rival.rate, targets) + worse
}
