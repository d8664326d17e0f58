//! The picture as SVG, with marks that say where instances are.

mod drawing;
mod layout;
mod route;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::{Diagram, Picture};

/// Marks appear in the [SVG](Self::svg) alone. A name may be an alias. One that the workflow does
/// not know marks nothing, since an old history can name states that are gone.
impl Diagram {
    /// Shows a short text beside a state's name, such as how many instances are there.
    pub fn badge(mut self, state: impl AsRef<str>, text: impl Display) -> Self {
        if let Some(state) = self.graph.state_index(state.as_ref()) {
            self.marks.badges.insert(state, text.to_string());
        }
        self
    }

    /// Makes a state a link. An address with a scheme other than `http` or `https` is left out,
    /// since it could run a script.
    pub fn link(mut self, state: impl AsRef<str>, href: impl Into<String>) -> Self {
        let href = href.into();
        if let Some(state) = self.graph.state_index(state.as_ref())
            && is_web_address(&href)
        {
            self.marks.links.insert(state, href);
        }
        self
    }

    /// Highlights the state that an instance is in.
    pub fn current(mut self, state: impl AsRef<str>) -> Self {
        self.marks.current = self.graph.state_index(state.as_ref());
        self
    }

    /// Highlights a transition that an instance took, and the states at its ends.
    pub fn taken(
        mut self,
        from: impl AsRef<str>,
        event: impl AsRef<str>,
        to: impl AsRef<str>,
    ) -> Self {
        if let Some(from) = self.graph.state_index(from.as_ref())
            && let Some(event) = self.graph.event_index(event.as_ref())
            && let Some(to) = self.graph.state_index(to.as_ref())
        {
            self.marks.taken.insert((from, event, to));
        }
        self
    }

    /// A drawing that stands alone as a file, or goes inline in HTML.
    ///
    /// It has no style attribute, style element, script or id, so it passes a strict content
    /// security policy and a page can hold several. Its colours are presentation attributes,
    /// which any rule of the page's stylesheet overrides:
    ///
    /// | class | element | themed by |
    /// | --- | --- | --- |
    /// | `sw-diagram` | the `svg` | `font-family` |
    /// | `sw-background` | the canvas, and the plate under each label | `fill` |
    /// | `sw-state` | a state's group, with `data-state`, and any of `sw-initial`, `sw-terminal`, `sw-aborted`, `sw-main`, `sw-visited` and `sw-current` | |
    /// | `sw-box` | its outline, which is double for a terminal state | `fill`, `stroke` |
    /// | `sw-name` | its name | `fill` |
    /// | `sw-badge`, `sw-badge-text` | its badge | `fill` |
    /// | `sw-edge` | an arrow's group, with `data-from` and `data-to`, and perhaps `sw-main` or `sw-taken` | |
    /// | `sw-line` | its line | `stroke` |
    /// | `sw-head` | its head, and the dot at the start | `fill` |
    /// | `sw-event`, `sw-guard`, `sw-deadline` | a line of text; an event may be `sw-taken` | `fill` |
    ///
    /// ```
    /// use statewise::{Diagram, order::AnyOrder};
    ///
    /// let svg = Diagram::of::<AnyOrder>()
    ///     .taken("Created", "SubmitRequested", "Submitting")
    ///     .current("Submitting")
    ///     .badge("Failed", 12)
    ///     .link("Failed", "/orders?state=Failed")
    ///     .svg();
    /// assert!(svg.contains(r#"<a href="/orders?state=Failed">"#));
    /// ```
    #[must_use]
    pub fn svg(&self) -> String {
        let picture = Picture::of(self.graph);
        let layout = layout::Layout::of(&picture, &self.marks);
        drawing::Drawing { picture: &picture, layout: &layout, marks: &self.marks }.to_string()
    }
}

/// States and events are indices into the graph.
#[derive(Debug, Clone, Default)]
pub struct Marks {
    badges: BTreeMap<usize, String>,
    links: BTreeMap<usize, String>,
    current: Option<usize>,
    /// Source, event and target.
    taken: BTreeSet<(usize, usize, usize)>,
}

fn is_web_address(href: &str) -> bool {
    let start = href.split(['/', '?', '#']).next().unwrap_or_default();
    start.split_once(':').is_none_or(|(scheme, _)| {
        scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
    })
}
