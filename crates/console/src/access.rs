//! Who is asking, and what they may do.

use std::collections::BTreeSet;
use std::fmt::Display;

use statewise::graph::{Graph, Role};

/// The application's answer about one request: who is asking, and where they may look and act.
///
/// ```
/// use statewise_console::{Access, Scopes};
///
/// let support = Access::new("support-3").look(Scopes::all());
/// let partner = Access::new("acme-admin").act(Scopes::only(["acme"]));
/// let regional = Access::new("operator-7").look(Scopes::all()).act(Scopes::only(["no", "se"]));
///
/// // Whoever may act on an instance may look at it.
/// assert_eq!(partner.clone().look(Scopes::only(["acme"])), partner);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Access {
    pub(crate) name: String,
    pub(crate) looks: Scopes,
    pub(crate) acts: Scopes,
}

/// Some values of the workflows' `#[scope]` fields, or all.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[must_use]
pub struct Scopes(Option<BTreeSet<String>>);

impl Access {
    /// Someone who may do nothing yet. Their actions are recorded under this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), looks: Scopes::NONE, acts: Scopes::NONE }
    }

    /// Also lets them see the instances in these scopes.
    pub fn look(mut self, scopes: Scopes) -> Self {
        self.looks.add(scopes);
        self
    }

    /// Also lets them see the instances in these scopes, and act on them.
    pub fn act(mut self, scopes: Scopes) -> Self {
        self.acts.add(scopes.clone());
        self.look(scopes)
    }
}

impl Scopes {
    const NONE: Self = Self(Some(BTreeSet::new()));

    /// Every instance, including those that have no scope.
    pub fn all() -> Self {
        Self(None)
    }

    /// The instances whose `#[scope]` field has one of these values, letter for letter.
    ///
    /// That leaves out every workflow that has no such field.
    pub fn only(scopes: impl IntoIterator<Item = impl Display>) -> Self {
        Self(Some(scopes.into_iter().map(|scope| scope.to_string()).collect()))
    }

    /// The scopes by name, unless they are all.
    pub(crate) fn names(&self) -> Option<&BTreeSet<String>> {
        self.0.as_ref()
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::NONE
    }

    pub(crate) fn contains(&self, scope: Option<&str>) -> bool {
        self.names().is_none_or(|names| scope.is_some_and(|scope| names.contains(scope)))
    }

    /// Whether any instance of a workflow can be in these scopes.
    pub(crate) fn reach(&self, graph: &Graph) -> bool {
        self.names().is_none_or(|names| !names.is_empty() && is_scoped(graph))
    }

    /// This one scope if it is among them, and none otherwise.
    pub(crate) fn narrowed_to(&self, scope: &str) -> Self {
        Self::only(self.contains(Some(scope)).then_some(scope))
    }

    fn add(&mut self, more: Self) {
        self.0 = self.0.take().zip(more.0).map(|(ours, theirs)| &ours | &theirs);
    }
}

pub(crate) fn is_scoped(graph: &Graph) -> bool {
    graph.data.iter().any(|field| field.role == Role::Scope)
}

/// Confines a call of the store. The calls share the method's name, but no trait.
macro_rules! confined {
    ($call:expr, $scopes:expr) => {
        match $scopes.names() {
            Some(names) => $call.in_scopes(names),
            None => $call,
        }
    };
}
pub(crate) use confined;
