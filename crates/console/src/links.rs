//! The addresses of the console's pages, wherever it is mounted.

use statewise::Uuid;
use statewise::graph::Graph;

use crate::assets;

pub struct Links {
    /// Empty at the root, and never ending in a slash.
    base: String,
}

impl Links {
    pub fn under(path: &str) -> Self {
        // A browser reads a path that starts with two slashes, of either kind, as another host.
        let path = path.trim_matches(['/', '\\']);
        Self { base: if path.is_empty() { String::new() } else { format!("/{path}") } }
    }

    pub fn overview(&self) -> &str {
        if self.base.is_empty() { "/" } else { &self.base }
    }

    pub fn search(&self) -> String {
        format!("{}/search", self.base)
    }

    pub fn asset(&self, name: &str) -> String {
        format!("{}/assets/{name}?{}", self.base, *assets::EDITION)
    }

    pub fn list(&self, graph: &Graph, query: &[(&str, &str)]) -> String {
        with_query(format!("{}/workflows/{}", self.base, graph.name), query)
    }

    pub fn dead_letters(&self, graph: &Graph) -> String {
        format!("{}/dead-letters", self.list(graph, &[]))
    }

    pub fn instance(&self, graph: &Graph, id: impl Into<Uuid>) -> String {
        format!("{}/{}", self.list(graph, &[]), id.into())
    }
}

/// Adds those of the parameters that have a value.
pub fn with_query(path: String, query: &[(&str, &str)]) -> String {
    let given = query.iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path } else { format!("{path}?{query}") }
}
