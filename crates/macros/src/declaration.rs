//! A workflow as its author wrote it, with the names of states and events resolved.

use std::time::Duration;

use proc_macro2::{Ident, Span};
use syn::{Attribute, ItemMod, Lit, Member, Path};

use crate::names::plain;

pub struct Declaration {
    /// The module, without the four items that the rest of this struct describes.
    pub module: ItemMod,
    pub options: Options,
    /// `Order`.
    pub instance: Ident,
    /// `AnyOrder`.
    pub any: Ident,
    pub data: Record,
    pub invariants: Vec<Call>,
    pub states: Enum<State>,
    pub events: Enum<Event>,
    pub messages: Enum<Message>,
    pub upgrades: Vec<Upgrade>,
}

/// The arguments of the attribute.
pub struct Options {
    pub name: String,
    pub revision: u32,
    pub otherwise: Answer,
}

pub struct Enum<V> {
    pub ident: Ident,
    pub attrs: Vec<Attribute>,
    pub variants: Vec<V>,
}

/// A name with fields: the data, a state, an event or a message.
pub struct Record {
    pub ident: Ident,
    /// The attributes that are not ours.
    pub attrs: Vec<Attribute>,
    pub aliases: Vec<syn::LitStr>,
    pub fields: Vec<Field>,
    /// Whether it was written with braces.
    pub braced: bool,
}

pub struct Field {
    pub ident: Ident,
    /// The field without our attributes, and with those that we add for serde.
    pub syntax: syn::Field,
    pub json: JsonField,
    pub sensitive: bool,
    pub role: Role,
}

/// How serde writes and reads a field.
pub struct JsonField {
    pub name: String,
    pub aliases: Vec<String>,
    pub optional: bool,
    pub flattened: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Reference,
    Scope,
    Now,
    Actor,
}

pub struct State {
    pub record: Record,
    pub initial: Option<Span>,
    pub terminal: bool,
    pub aborted: bool,
    pub on_enter: Vec<Call>,
    pub invariants: Vec<Call>,
    pub deadline: Option<Deadline>,
    pub undo: Option<Undo>,
}

pub struct Deadline {
    pub due: Due,
    pub event: Option<Construction>,
    pub span: Span,
}

pub enum Due {
    After { duration: Duration, label: String },
    At(Call),
}

pub struct Undo {
    pub state: Mention,
    pub unless: Vec<Mention>,
}

pub struct Event {
    pub record: Record,
    pub operator: bool,
    pub transitions: Vec<Transition>,
    pub answers: Vec<AnswerRule>,
}

pub struct Transition {
    pub from: Vec<Mention>,
    pub to: Option<Construction>,
    pub guard: Option<Call>,
    pub action: Option<Call>,
    pub method: Option<Ident>,
}

pub struct AnswerRule {
    pub answer: Answer,
    pub states: Vec<Mention>,
    /// Where the list of states has `_`.
    pub rest: Option<Span>,
    pub when: Option<Call>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Answer {
    Ignore,
    Defer,
    Escalate,
    EscalateWithoutHold,
    Reject,
}

pub struct Message {
    pub record: Record,
    pub queueing: Queueing,
    pub on_dead_letter: Option<Construction>,
}

#[derive(Debug, Clone, Copy)]
pub enum Queueing {
    Ordered,
    WithdrawnOnExit,
    Unordered,
}

pub struct Upgrade {
    pub subject: Subject,
    pub from: u32,
    pub span: Span,
    pub function: Ident,
}

/// What an upgrade function rewrites.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Instance,
    Event,
    Message,
}

/// The name of a state or an event in an attribute.
pub struct Mention {
    pub index: usize,
    pub ident: Ident,
}

/// A state or an event to build: `Failed { reason: describe(event.code) }`.
pub struct Construction {
    pub variant: Mention,
    pub fields: Vec<(Ident, Value)>,
}

pub enum Value {
    Call(Call),
    Argument(Argument),
}

/// A hook: `same_operation(state.operation_id, event.operation_id)`.
pub struct Call {
    pub function: Path,
    pub arguments: Vec<Argument>,
    pub parentheses: Span,
}

pub enum Argument {
    Place(Place),
    Literal { minus: Option<Span>, literal: Lit },
    Constant(Path),
}

/// Something that a hook borrows: `data`, `state.reason`, `data.address.country`.
pub struct Place {
    pub root: Root,
    pub span: Span,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Data,
    State,
    Event,
    Message,
    Outbox,
    Error,
}

impl Declaration {
    pub fn state(&self, index: usize) -> &State {
        &self.states.variants[index]
    }

    pub fn event(&self, index: usize) -> &Event {
        &self.events.variants[index]
    }
}

impl Record {
    pub fn name(&self) -> String {
        plain(&self.ident)
    }

    pub fn field(&self, name: &Ident) -> Option<&Field> {
        let name = plain(name);
        self.fields.iter().find(|field| plain(&field.ident) == name)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.role == role)
    }
}

impl Field {
    /// Whether the store fills it.
    pub fn is_stamped(&self) -> bool {
        matches!(self.role, Role::Now | Role::Actor)
    }
}

impl Construction {
    pub fn value_of(&self, field: &Ident) -> Option<&Value> {
        self.fields.iter().find(|(name, _)| plain(name) == plain(field)).map(|(_, value)| value)
    }
}

impl Call {
    /// The last segment of the function's path.
    pub fn name(&self) -> String {
        self.function.segments.last().map(|segment| plain(&segment.ident)).unwrap_or_default()
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Place(place) => Some(place),
            Argument::Literal { .. } | Argument::Constant(_) => None,
        })
    }
}

impl Place {
    /// The field of the root in which the place lies.
    pub fn field(&self) -> Option<&Ident> {
        match self.members.first() {
            Some(Member::Named(name)) => Some(name),
            Some(Member::Unnamed(_)) | None => None,
        }
    }
}

impl Root {
    pub const ALL: [Self; 6] =
        [Self::Data, Self::State, Self::Event, Self::Message, Self::Outbox, Self::Error];

    pub fn word(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::State => "state",
            Self::Event => "event",
            Self::Message => "message",
            Self::Outbox => "outbox",
            Self::Error => "error",
        }
    }
}

impl Subject {
    pub const ALL: [Self; 3] = [Self::Instance, Self::Event, Self::Message];

    /// The name of the attribute, and of the trait method that calls such functions.
    pub fn word(self) -> &'static str {
        match self {
            Self::Instance => "upgrade",
            Self::Event => "upgrade_event",
            Self::Message => "upgrade_message",
        }
    }
}
