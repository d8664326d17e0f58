//! Pictures and tables of a declaration.

mod dot;
mod markdown;
mod mermaid;
mod picture;
#[cfg(feature = "svg")]
mod svg;

use super::Workflow;
use super::graph::Graph;
use picture::Picture;

/// Draws a workflow from its declaration, so that the drawing cannot drift from the code.
///
/// The pictures show the initial and terminal states, the guards and the deadlines, in plain
/// words. The same declaration always gives the same text.
///
/// ```
/// use statewise::{Diagram, order::AnyOrder};
///
/// let mermaid = Diagram::of::<AnyOrder>().mermaid();
/// assert!(mermaid.contains("Created --> Submitting: Submit requested"));
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Diagram {
    graph: &'static Graph,
    #[cfg(feature = "svg")]
    marks: svg::Marks,
}

impl Diagram {
    /// The diagram of a workflow, as in `Diagram::of::<AnyOrder>()`.
    pub fn of<W: Workflow>() -> Self {
        Self::new(W::GRAPH)
    }

    /// The diagram of a workflow whose type is not at hand.
    pub fn new(graph: &'static Graph) -> Self {
        Self {
            graph,
            #[cfg(feature = "svg")]
            marks: svg::Marks::default(),
        }
    }

    /// A Mermaid state diagram, which GitHub and GitLab draw in a `mermaid` code block.
    #[must_use]
    pub fn mermaid(&self) -> String {
        mermaid::Mermaid(&Picture::of(self.graph)).to_string()
    }

    /// The source of a Graphviz drawing.
    #[must_use]
    pub fn dot(&self) -> String {
        dot::Dot(&Picture::of(self.graph)).to_string()
    }

    /// A Markdown table for each state, which says what every event does there.
    #[must_use]
    pub fn markdown(&self) -> String {
        markdown::Markdown(self.graph).to_string()
    }
}
