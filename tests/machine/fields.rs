//! The graph describes each field as serde really stores it.

use serde_json::{from_value, json, to_value};
use statewise::Workflow;

/// A workflow whose data is the given struct.
macro_rules! workflow_of {
    ($module:ident, $($data:tt)+) => {
        #[statewise::workflow(name = "form")]
        mod $module {
            $($data)+

            pub enum State {
                #[initial]
                Open,
            }

            pub enum Event {
                #[transition(from = Open)]
                Touch,
            }
        }
    };
}

#[test]
fn each_naming_rule_gives_the_name_that_is_stored() {
    macro_rules! check {
        ($($rule:tt => $stored:literal,)+) => {$({
            workflow_of!(form, #[serde(rename_all = $rule)] pub struct Data { pub line_2_text: u8 });
            assert_eq!(to_value(form::Data { line_2_text: 7 }).unwrap(), json!({ $stored: 7 }));
            assert_eq!(form::AnyForm::GRAPH.data[0].name, $stored);
        })+};
    }
    check! {
        "snake_case" => "line_2_text",
        "UPPERCASE" => "LINE_2_TEXT",
        "SCREAMING_SNAKE_CASE" => "LINE_2_TEXT",
        "kebab-case" => "line-2-text",
        "SCREAMING-KEBAB-CASE" => "LINE-2-TEXT",
        "PascalCase" => "Line2Text",
        "camelCase" => "line2Text",
    }
}

#[test]
fn a_field_may_be_missing_if_it_is_an_option_or_has_a_default() {
    workflow_of!(
        form,
        pub struct Data {
            #[cfg_attr(test, doc = "An attribute that changes nothing stored may be conditional.")]
            pub lines: Vec<u8>,
            pub note: Option<u8>,
            #[serde(default)]
            pub tries: u8,
        }
    );
    let optional: Vec<_> = form::AnyForm::GRAPH.data.iter().map(|field| field.optional).collect();
    assert_eq!(optional, [false, true, true]);
    assert!(from_value::<form::Data>(json!({})).is_err());
    let data: form::Data = from_value(json!({ "lines": [] })).unwrap();
    assert_eq!(to_value(data).unwrap(), json!({ "lines": [], "tries": 0 }));
}

#[test]
fn none_is_stored_where_the_default_of_the_struct_would_replace_it() {
    workflow_of!(
        form,
        #[serde(default)]
        pub struct Data {
            pub pages: u8,
            pub tries: Option<u8>,
            #[serde(default)]
            pub note: Option<u8>,
        }

        impl Default for Data {
            fn default() -> Self {
                Self { pages: 1, tries: Some(3), note: Some(4) }
            }
        }
    );
    assert!(form::AnyForm::GRAPH.data.iter().all(|field| field.optional));
    let stored = to_value(form::Data { pages: 2, tries: None, note: None }).unwrap();
    assert_eq!(stored, json!({ "pages": 2, "tries": null }));
    let loaded: form::Data = from_value(stored).unwrap();
    assert_eq!((loaded.tries, loaded.note), (None, None));
}

#[test]
fn an_option_is_recognised_when_a_macro_passes_its_type_on() {
    macro_rules! form_with {
        ($type:ty) => {
            workflow_of!(
                form,
                pub struct Data {
                    pub note: $type,
                }
            );
        };
    }
    form_with!(Option<u8>);
    assert!(form::AnyForm::GRAPH.data[0].optional);
    assert_eq!(to_value(form::Data { note: None }).unwrap(), json!({}));
}

#[test]
fn a_field_with_capitals_or_accents_has_the_name_that_serde_gives_it() {
    workflow_of!(
        price,
        #[allow(non_snake_case)]
        #[serde(rename_all = "camelCase")]
        pub struct Data {
            pub api_URL: u8,
            pub prix_été: u8,
        }
    );
    let stored = serde_json::to_string(&price::Data { api_URL: 1, prix_été: 2 }).unwrap();
    let names: Vec<_> = price::AnyPrice::GRAPH.data.iter().map(|field| field.name).collect();
    assert_eq!(stored, format!(r#"{{"{}":1,"{}":2}}"#, names[0], names[1]));
}
