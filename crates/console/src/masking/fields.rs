//! Which fields a declaration marks as sensitive.

use statewise::graph::{Field, Graph};

/// Whether any sensitive field of a workflow has or had this name. A state's fields are filled by
/// name from events, so the name carries the mark along.
pub fn is_sensitive(graph: &Graph, name: &str) -> bool {
    all_fields(graph).any(|field| field.sensitive && is_named(field, name))
}

pub(super) fn has_sensitive(graph: &Graph) -> bool {
    all_fields(graph).any(|field| field.sensitive)
}

pub(super) fn any_sensitive(fields: &[Field]) -> bool {
    fields.iter().any(|field| field.sensitive)
}

pub(super) fn is_named(field: &Field, name: &str) -> bool {
    field.name == name || field.aliases.contains(&name)
}

fn all_fields(graph: &Graph) -> impl Iterator<Item = &Field> {
    let variants = (graph.states.iter().map(|it| &it.variant))
        .chain(graph.events.iter().map(|it| &it.variant))
        .chain(graph.messages.iter().map(|it| &it.variant));
    variants.flat_map(|variant| variant.fields).chain(graph.data)
}
