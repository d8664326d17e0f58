//! Learning the shape of a type by probing each place inside it.

use std::cell::Cell;

use serde_json::{Map, Value, json};

use super::probe::{Probe, Sight, Turn, Wish};
use super::shape::{self, Member, Shape};

/// Ends a type that nests without ever repeating itself.
const DEEPEST: usize = 32;

/// Something for each of the usual types that are stored as text.
const TEXTS: [&str; 6] =
    ["1", "AAA", "2020-01-01T00:00:00Z", "2020-01-01", "PT1S", "00000000000000000000000000000001"];

pub(super) struct Tracer<'a> {
    /// Deserializes the outermost type.
    read: &'a dyn Fn(Probe<'_>),
    way: Vec<Turn>,
    /// The types along the way.
    enclosing: Vec<&'static str>,
}

/// A shape, and a value that the type accepts if one was found.
type Traced = (Shape, Option<Value>);

impl<'a> Tracer<'a> {
    pub fn shape_at(read: &'a dyn Fn(Probe<'_>), way: Vec<Turn>) -> Shape {
        Self { read, way, enclosing: Vec::new() }.trace().0
    }

    fn trace(&mut self) -> Traced {
        let (shape, candidates) = match self.look(&self.way) {
            Some(Sight::Asked(of, wish))
                if self.way.len() < DEEPEST && (of.is_empty() || !self.enclosing.contains(&of)) =>
            {
                self.enclosing.push(of);
                let traced = self.grant(&wish);
                self.enclosing.pop();
                traced
            }
            _ => (Shape::Any, vec![json!(null), json!(1), json!("1"), json!([])]),
        };
        (shape, candidates.into_iter().find(|it| self.offer(it.clone()).is_ok()))
    }

    /// The shape, and values that may fit it.
    fn grant(&mut self, wish: &Wish) -> (Shape, Vec<Value>) {
        match *wish {
            Wish::Scalar("string") => {
                (Shape::Scalar("string".into()), TEXTS.map(Into::into).into())
            }
            Wish::Scalar(name) => {
                let shape = Shape::Scalar(name.into());
                let example = shape.example();
                (shape, vec![example])
            }
            Wish::Unit => (Shape::Unit, vec![json!(null)]),
            Wish::Option => (Shape::Option(self.below(Turn::Some).0.into()), vec![json!(null)]),
            Wish::List => {
                let (item, value) = self.below(Turn::Element(Vec::new()));
                (Shape::List(item.into()), vec![json!([]), json!([value])])
            }
            Wish::Map => (Shape::Map(self.below(Turn::MapValue).0.into()), vec![json!({})]),
            Wish::Tuple(length) => {
                let (mut shapes, mut values) = (Vec::new(), Vec::new());
                for _ in 0..length {
                    let (shape, value) = self.below(Turn::Element(values.clone()));
                    shapes.push(shape);
                    values.push(value.unwrap_or_default());
                }
                (Shape::Tuple(shapes), vec![values.into()])
            }
            Wish::Struct(names) => self.members(names),
            Wish::Enum(names) => {
                let mut values = Vec::new();
                let variants = names.iter().map(|&name| {
                    let (shape, value) = self.below(Turn::Variant(name));
                    values.extend(value.map(|value| shape::variant(name, &shape, value)));
                    (name.to_owned(), shape)
                });
                (Shape::Enum(variants.collect()), values)
            }
        }
    }

    /// serde names only the first field that is missing, so they are supplied one by one.
    fn members(&mut self, names: &[&'static str]) -> (Shape, Vec<Value>) {
        let (mut members, mut values) = (Vec::new(), Vec::new());
        for names in names.chunk_by(|a, b| self.are_one_field(a, b)).collect::<Vec<_>>() {
            let (shape, value) = self.below(Turn::Field(names[0]));
            let names = names.iter().map(|&name| name.to_owned()).collect();
            members.push(Member { names, optional: true, finds: false, shape });
            values.push(value);
        }
        let mut object = Map::new();
        while let Some(name) = self.missing_from(&object) {
            let Some(index) = members.iter().position(|it| it.is_named(&name) && it.optional)
            else {
                break;
            };
            members[index].optional = false;
            let Some(value) = values[index].take() else {
                // There is no getting past this field. Erring on the safe side, only an option is
                // taken to be optional.
                for later in &mut members[index + 1..] {
                    later.optional = matches!(later.shape, Shape::Option(_));
                }
                break;
            };
            object.insert(name, value);
        }
        (Shape::Struct(members), vec![object.into()])
    }

    fn missing_from(&self, object: &Map<String, Value>) -> Option<String> {
        let error = self.offer(object.clone().into()).err()?;
        Some(error.strip_prefix("missing field `")?.strip_suffix('`')?.to_owned())
    }

    fn are_one_field(&self, ours: &'static str, theirs: &'static str) -> bool {
        let identify = |name| self.look(&[&self.way[..], &[Turn::Identify(name)]].concat());
        matches!(
            (identify(ours), identify(theirs)),
            (Some(Sight::Identified(ours)), Some(Sight::Identified(theirs))) if ours == theirs
        )
    }

    /// Offers a value here. An option or a variant has no place of its own to take it in.
    fn offer(&self, mut value: Value) -> Result<(), String> {
        let mut way = self.way.clone();
        while let Some(turn) = way.pop_if(|it| matches!(it, Turn::Some | Turn::Variant(_))) {
            if let Turn::Variant(name) = turn {
                value = Value::from_iter([(name, value)]);
            }
        }
        way.push(Turn::Offer(value));
        match self.look(&way) {
            Some(Sight::Offered(result)) => result.map_err(|error| error.to_string()),
            _ => Err(String::new()),
        }
    }

    fn below(&mut self, turn: Turn) -> Traced {
        self.way.push(turn);
        let traced = self.trace();
        self.way.pop();
        traced
    }

    fn look(&self, way: &[Turn]) -> Option<Sight> {
        let sight = Cell::new(None);
        (self.read)(Probe { way, sight: &sight });
        sight.take()
    }
}
