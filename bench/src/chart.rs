//! The bar chart of docs/performance.md.

use std::fmt::Write;

use crate::report;

const BAR: usize = 18;
const LEFT: f64 = 200.0;
const WIDEST: f64 = 440.0;

/// A group of bars for each label, with one bar for each name. The first two are ours.
pub fn svg(names: &[&str], groups: &[(String, Vec<f64>)]) -> String {
    let most = groups.iter().flat_map(|(_, rates)| rates).copied().fold(0.0, f64::max);
    let (mut bars, mut top) = (String::new(), 48);
    for (label, rates) in groups {
        writeln!(bars, r#"<text x="16" y="{}" font-weight="600">{label}</text>"#, top + 12)
            .unwrap();
        for (index, (name, &rate)) in names.iter().zip(rates).enumerate() {
            let (width, colour) =
                (rate / most * WIDEST, ["#2563eb", "#7aa2f7"].get(index).unwrap_or(&"#b6bcc6"));
            let (line, end, rate) = (top + 12, LEFT + width + 6.0, report::rate(rate));
            writeln!(
                bars,
                r#"<text x="192" y="{line}" text-anchor="end">{name}</text><rect x="{LEFT}" y="{top}" width="{width:.0}" height="14" fill="{colour}"/><text x="{end:.0}" y="{line}">{rate}</text>"#
            )
            .unwrap();
            top += BAR;
        }
        top += BAR;
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="710" height="{top}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="600">Durable events a second on PostgreSQL</text>
{bars}</svg>
"##
    )
}
