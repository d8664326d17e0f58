//! Names that are legal in a declaration and awkward in its expansion.

use statewise::Instance;

#[statewise::data]
#[derive(Clone, Copy, PartialEq)]
pub struct Money(u32);

#[statewise::data]
pub struct Payment(u32);

const FEE: Money = Money(3);

#[allow(clippy::trivially_copy_pass_by_ref)]
fn add(total: &mut Money, more: &Money, fee: Money) {
    total.0 += more.0 + fee.0;
}

#[statewise::workflow(name = "awkward")]
mod r#match {
    use serde::{Deserialize, Serialize};
    use statewise::Outbox;

    use super::Payment;

    #[derive(Debug, Serialize, Deserialize)]
    pub struct Data {
        pub r#type: super::Money,
    }

    pub enum State {
        #[initial]
        None,
        Ok {
            state: u8,
            data: self::Small,
        },
        Result,
        Option,
        String,
        S,
        #[terminal]
        Error,
    }

    #[derive(Serialize, Deserialize)]
    pub enum Event {
        #[transition(from = None, to = Ok { state: state(event.state) },
                     action = super::add(data.r#type, event.body, super::FEE))]
        Return { state: u8, data: u8, body: super::Money, outbox: [u8; 2] },
        #[transition(from = Ok, to = Result, action = self::send(outbox))]
        Payment { payment: Payment },
        #[transition(from = Result, to = Option, method = identify)]
        Id {},
        #[transition(from = Option, to = String)]
        Into,
        #[transition(from = String, to = S)]
        Apply,
        #[transition(from = S, to = Error)]
        Gen,
    }

    pub enum Message {
        Some,
    }

    pub type Small = u8;

    fn state(given: &u8) -> u8 {
        given + 1
    }

    fn send(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Some);
    }
}

macro_rules! light {
    ($module:ident, $on:ident, $field:ident: $ty:ty, $guard:ident) => {
        #[statewise::workflow(name = "light")]
        mod $module {
            pub struct Data;

            pub enum State {
                #[initial]
                Off,
                $on {
                    $field: $ty,
                },
            }

            pub enum Event {
                #[transition(from = Off, to = $on, guard = $guard(data, event.$field))]
                #[transition(from = $on, to = Off)]
                Toggle { $field: $ty },
            }

            fn $guard(_: &Data, level: &$ty) -> Result<(), &'static str> {
                if *level == Some(0) { Err("too dim") } else { Ok(()) }
            }
        }
    };
}

light!(desk_lamp, On, level: Option<u8>, bright);

#[test]
fn keywords_and_prelude_names_are_ordinary_names() {
    let it = r#match::Match::new(r#match::Data { r#type: Money(1) });
    let it = it.r#return(7, 9, Money(10), [0, 0]);
    assert_eq!((it.state().state, it.state().data, it.data().r#type), (8, 9, Money(14)));
    assert_eq!(it.to_row().unwrap().data, r#"{"type":14}"#);

    let it = it.payment(Payment(1)).identify().into().apply().r#gen();
    assert_eq!((it.state_name(), it.unsaved_messages().len()), ("Error", 1));
    assert_eq!(r#match::Event::from_json(r#"{"type":"id"}"#).unwrap().name(), "Id");
}

#[test]
fn a_macro_can_write_a_cyclic_workflow_without_data() {
    let lamp = desk_lamp::DeskLamp::new(desk_lamp::Data).toggle(Some(0)).unwrap_err();
    let lamp = lamp.into_instance().toggle(None).unwrap();
    let row = lamp.to_row().unwrap();
    assert_eq!((row.data.as_str(), row.state_data.as_str()), ("{}", "{}"));
    assert_eq!(lamp.toggle(None).state_name(), "Off");
}
