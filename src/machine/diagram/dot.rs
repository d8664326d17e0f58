//! The picture in Graphviz's language.

use std::fmt::{self, Display, Formatter};

use super::picture::{Kind, Picture, joined};

pub struct Dot<'a>(pub &'a Picture);

impl Display for Dot<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Picture { title, nodes, initial, arrows } = self.0;
        writeln!(f, r#"digraph "{title}" {{"#)?;
        writeln!(f, "    node [shape=box, style=rounded, fontname=Helvetica, fontsize=12]")?;
        writeln!(f, "    edge [fontname=Helvetica, fontsize=10]")?;
        writeln!(f, r#"    "[start]" [shape=point, style=filled, width=0.15]"#)?;
        for node in nodes {
            let mut label = format!("<b>{}</b>", node.title);
            if !node.notes.is_empty() {
                let notes = joined(&node.notes, "<br/>");
                label = format!(r#"{label}<br/><font point-size="10">{notes}</font>"#);
            }
            let border = match node.kind {
                Kind::Passing => "",
                Kind::Terminal => ", peripheries=2",
                Kind::Aborted => ", peripheries=2, color=firebrick",
            };
            writeln!(f, r#"    "{}" [label=<{label}>{border}]"#, node.name)?;
        }
        writeln!(f, r#"    "[start]" -> "{}""#, nodes[*initial].name)?;
        for arrow in arrows {
            let (from, to) = (nodes[arrow.from].name, nodes[arrow.to].name);
            let label = joined(&arrow.lines, r" \n ");
            let main = if arrow.main { ", penwidth=2.5, weight=20" } else { "" };
            writeln!(f, r#"    "{from}" -> "{to}" [label=" {label} "{main}]"#)?;
        }
        writeln!(f, "}}")
    }
}
