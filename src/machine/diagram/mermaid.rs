//! The picture as a Mermaid state diagram.

use std::fmt::{self, Display, Formatter};

use super::picture::{Kind, Picture, joined};

/// Mermaid reads these as keywords in any letter case.
const KEYWORDS: &[&str] = &[
    "accDescr",
    "accTitle",
    "class",
    "classDef",
    "click",
    "default",
    "href",
    "note",
    "scale",
    "state",
    "stateDiagram",
    "style",
];

pub struct Mermaid<'a>(pub &'a Picture);

impl Display for Mermaid<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Picture { nodes, initial, arrows, .. } = self.0;
        let ids: Vec<_> = nodes.iter().map(|node| id(node.name)).collect();
        writeln!(f, "stateDiagram-v2")?;
        for (node, id) in nodes.iter().zip(&ids) {
            if node.title != *id || !node.notes.is_empty() {
                writeln!(f, "    {id}: {}", node.title)?;
            }
            if !node.notes.is_empty() {
                writeln!(f, "    {id}: {}", joined(&node.notes, "<br>"))?;
            }
        }
        writeln!(f, "    [*] --> {}", ids[*initial])?;
        for arrow in arrows {
            let label = joined(&arrow.lines, "<br>");
            writeln!(f, "    {} --> {}: {label}", ids[arrow.from], ids[arrow.to])?;
        }
        for (_, id) in nodes.iter().zip(&ids).filter(|(node, _)| node.kind != Kind::Passing) {
            writeln!(f, "    {id} --> [*]")?;
        }
        Ok(())
    }
}

/// No two states differ only in `_`, so the prefix cannot make a name that is taken.
fn id(name: &str) -> String {
    let is_keyword = KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(name));
    if is_keyword { format!("_{name}") } else { name.to_owned() }
}
