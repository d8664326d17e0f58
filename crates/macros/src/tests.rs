//! The macros on damaged input. What they say about each mistake is tested in `ui-tests/`.

use fastrand::Rng;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use crate::{data, expand_workflow};

/// Uses every part of the syntax.
fn sound_module() -> TokenStream {
    quote! {
        mod sale {
            #[invariant(sane(data.tries, -1, LIMIT))]
            #[serde(rename_all = "camelCase")]
            struct Data { #[reference] number: String, #[scope] #[sensitive] shop: u8, tries: u8 }
            #[derive(Clone, Debug)]
            enum State {
                #[initial] #[on_enter(greet(data, outbox))] #[alias("New")] Open,
                #[undone_by(Refunding, unless = [Return])]
                #[deadline("1h30m", event = Fail { reason: "late" })]
                Paying { #[reference] charge: Option<String> },
                #[deadline(at = super::due(state.reason.0))] Refunding { reason: String },
                #[terminal] Paid,
                #[terminal(aborted)] Failed,
            }
            enum Event {
                #[transition(from = Open, to = Paid, guard = free(data), method = r#try)]
                #[transition(from = [Open], to = Paying { charge: event.id }, action = count(data))]
                Pay { id: String, #[actor] by: String },
                #[transition(from = Paying, to = Refunding)] #[operator] #[defer_in(_)]
                Fail { reason: String, #[now] at: Timestamp },
                #[transition(from = [Paying, Refunding], to = Failed)]
                #[ignore_in(Paid, when = old(state))] #[escalate_in(_, hold = false)]
                Return,
            }
            enum Message {
                #[unordered] #[on_dead_letter(Fail { reason: error })] Hello { #[serde(flatten)] to: A },
            }
            #[upgrade(from = 1)] #[upgrade_event(from = 1)] fn first(old: &mut Draft) {}
        }
    }
}

fn sound_arguments() -> TokenStream {
    quote!(name = "sale", revision = 2, otherwise = ignore)
}

fn is_refused(output: &TokenStream) -> bool {
    output.to_string().contains("compile_error")
}

#[test]
fn a_damaged_workflow_gives_an_error_or_rust_but_no_panic() {
    let library = quote!(::statewise);
    assert!(!is_refused(&expand_workflow(&library, sound_arguments(), sound_module())));

    let mut spare = leaves(sound_module());
    spare.extend(quote!(self Self crate _ r#type Gen É _1 __ 0 4294967295 "" "é" 1.5 () {} []));
    let (mut accepted, mut refused) = (0, 0);
    let inputs = std::env::var("STATEWISE_FUZZ").map_or(1500, |count| count.parse().unwrap());
    for seed in 0..inputs {
        let mut rng = Rng::with_seed(seed);
        let (arguments, module) = match seed % 10 {
            0 => (damaged(sound_arguments(), 8, &spare, &mut rng), sound_module()),
            _ => (sound_arguments(), damaged(sound_module(), 300, &spare, &mut rng)),
        };
        let output = expand_workflow(&library, arguments, module);
        if is_refused(&output) {
            refused += 1;
        } else {
            accepted += 1;
            assert!(syn::parse2::<syn::File>(output).is_ok(), "seed {seed}");
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}

#[test]
fn a_damaged_nested_type_is_never_dropped_in_silence() {
    let sound = quote! {
        #[derive(Clone, serde::Serialize)]
        #[serde(tag = "kind")]
        enum Means<T> { Card { #[serde(rename = "n", default)] number: Option<T> }, Cash(u8) }
    };
    let spare = leaves(quote!(#sound struct union skip cfg sensitive));
    for seed in 0..1500 {
        let item = damaged(sound.clone(), 30, &spare, &mut Rng::with_seed(seed));
        let output = data::expand(&quote!(::statewise), &TokenStream::new(), item);
        assert!(is_refused(&output) || output.to_string().contains("Deserialize"), "seed {seed}");
    }
}

/// Drops, doubles or replaces one token in `odds`.
fn damaged(tokens: TokenStream, odds: u32, spare: &[TokenTree], rng: &mut Rng) -> TokenStream {
    let damage = |token: TokenTree| match (rng.u32(..odds * 3), token) {
        (0, _) => vec![],
        (1, token) => vec![token.clone(), token],
        (2, _) => vec![spare[rng.usize(..spare.len())].clone()],
        (_, TokenTree::Group(group)) => {
            vec![Group::new(group.delimiter(), damaged(group.stream(), odds, spare, rng)).into()]
        }
        (_, token) => vec![token],
    };
    tokens.into_iter().flat_map(damage).collect()
}

fn leaves(tokens: TokenStream) -> Vec<TokenTree> {
    let flatten = |token| match token {
        TokenTree::Group(group) => leaves(group.stream()),
        leaf => vec![leaf],
    };
    tokens.into_iter().flat_map(flatten).collect()
}
