//! Measures statewise beside its peers, and prints Markdown. `scripts/bench` runs it.

mod chart;
mod contenders;
mod databases;
mod measure;
mod parcel;
mod report;
mod sections;

use measure::Effort;

#[tokio::main]
async fn main() {
    if let Ok(round) = std::env::var(sections::telemetry::ROUND) {
        return sections::telemetry::round(&round).await;
    }
    let mut names: Vec<String> = std::env::args().skip(1).collect();
    let quick = names.iter().any(|name| name == "--quick");
    names.retain(|name| name != "--quick");
    let known = sections::ALL.map(|section| section.name);
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no section {unknown:?}; the sections are {}", known.join(", "));
        std::process::exit(2);
    }
    let effort = if quick { Effort::QUICK } else { Effort::FULL };
    for section in sections::ALL {
        let wanted = names.iter().any(|name| name == section.name);
        if wanted || (names.is_empty() && (section.quick || !quick)) {
            println!("\n## {}\n", section.name);
            (section.run)(effort).await;
        }
    }
}
