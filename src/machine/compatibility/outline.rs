//! What a snapshot holds: all that decides whether stored JSON loads.

use serde::{Deserialize, Serialize};

use super::probe::{Probe, Turn};
use super::shape::Member;
use super::tracer::Tracer;
use crate::machine::graph::{Field, Role, Variant};
use crate::machine::{Tagged, Workflow};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Outline {
    pub workflow: String,
    pub revision: u32,
    pub oldest_revision: u32,
    pub data: Vec<Member>,
    pub states: Vec<Record>,
    pub events: Vec<Record>,
    pub messages: Vec<Record>,
}

/// A state, an event or a message.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Member>,
}

impl Outline {
    pub fn of<W: Workflow>() -> Self {
        let graph = W::GRAPH;
        let states = graph.states.iter().enumerate().map(|(index, state)| {
            Record::of(&state.variant, None, &|probe| drop(W::read_state(index, probe)))
        });
        Self {
            workflow: graph.name.to_owned(),
            revision: graph.revision,
            oldest_revision: graph.oldest_revision,
            data: members(graph.data, None, &|probe| drop(W::Data::deserialize(probe))),
            states: states.collect(),
            events: Record::all::<W::Event>(),
            messages: Record::all::<W::Message>(),
        }
    }
}

impl Record {
    fn all<T: Tagged>() -> Vec<Self> {
        let read = |probe: Probe<'_>| drop(T::deserialize_variant(probe));
        let record = |index| Some(Self::of(T::variant(index)?, Some(index), &read));
        (0..usize::MAX).map_while(record).collect()
    }

    fn of(variant: &Variant, index: Option<usize>, read: &dyn Fn(Probe<'_>)) -> Self {
        let names = variant.names().map(str::to_owned).collect();
        Self { names, fields: members(variant.fields, index, read) }
    }
}

/// The graph knows the fields themselves for certain. Only their types need tracing.
fn members(fields: &[Field], variant: Option<usize>, read: &dyn Fn(Probe<'_>)) -> Vec<Member> {
    let member = |field: &Field| {
        let way = variant.map(Turn::VariantAt).into_iter().chain([Turn::Field(field.name)]);
        Member {
            names: [field.name].iter().chain(field.aliases).map(|&it| it.to_owned()).collect(),
            optional: field.optional,
            finds: matches!(field.role, Role::Reference | Role::Scope),
            shape: Tracer::shape_at(read, way.collect()),
        }
    };
    fields.iter().map(member).collect()
}
