//! `Event` and `Message`: enums that are written as `{"type": "Name", ...fields}`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Result};

use super::Context;
use super::hook::binding;
use super::types::debug;
use crate::declaration::{Enum, Field, Record, Role};
use crate::stored::{Derives, Serde};

pub fn events(context: &Context<'_>) -> Result<TokenStream> {
    declare(context, "event", &context.declaration.events, |event| &event.record)
}

pub fn messages(context: &Context<'_>) -> Result<TokenStream> {
    declare(context, "message", &context.declaration.messages, |message| &message.record)
}

fn declare<V>(
    context: &Context<'_>,
    kind: &str,
    declared: &Enum<V>,
    record: fn(&V) -> &Record,
) -> Result<TokenStream> {
    let (name, any) = (&declared.ident, &context.any);
    let records: Vec<_> = declared.variants.iter().map(record).collect();
    let derives = Derives::of(context.library, &declared.attrs)?;
    let Derives { others, serialize, serde_crate, .. } = &derives;
    let paths = records.iter().map(|it @ Record { ident, .. }| (quote!(Self::#ident), *it));
    let (debug, masked_debug) = debug(&derives, name, paths);
    let variants = records.iter().map(|Record { attrs, ident, fields, braced, .. }| {
        let fields = fields.iter().map(|field| &field.syntax);
        let body = braced.then(|| quote!({ #(#fields),* }));
        quote!(#(#attrs)* #ident #body)
    });
    let mirror = mirror(context, name, &derives, &records)?;
    let (idents, indices) = (records.iter().map(|record| &record.ident), 0..records.len());
    let list = Ident::new(&format!("{kind}s"), Span::call_site());
    let stamp = stamp(&records);
    Ok(quote! {
        #debug
        #[derive(#serialize)]
        #serde_crate
        #[serde(tag = "type")]
        #(#others)*
        pub enum #name { #(#variants),* }

        #masked_debug

        #[allow(dead_code)]
        impl #name {
            /// The name of the variant, as it is stored.
            #[must_use]
            pub fn name(&self) -> &'static str {
                __sw::Tagged::name(self)
            }

            /// Parses `{"type": "...", ...fields}`. The name may be in any letter case, and
            /// unknown fields are passed over.
            ///
            /// # Errors
            ///
            /// Names the field that is wrong, or lists the known names.
            pub fn from_json(text: &str) -> __sw::Result<Self, __sw::ParseError> {
                __sw::Tagged::from_json(text)
            }
        }

        #[allow(unused, non_camel_case_types, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            #mirror

            impl __sw::Tagged for #name {
                type Workflow = #any;
                const KIND: &'static str = #kind;
                fn variant(index: usize) -> __sw::Option<&'static __sw::graph::Variant> {
                    <#any as __sw::Workflow>::GRAPH.#list.get(index).map(|it| &it.variant)
                }
                fn index(&self) -> usize {
                    match *self { #(Self::#idents { .. } => #indices,)* }
                }
                fn deserialize_variant<'de, D: __sw::serde::Deserializer<'de>>(
                    source: D,
                ) -> __sw::Result<Self, D::Error> {
                    __Mirror::deserialize(source)
                }
                #stamp
            }

            impl<'de> __sw::serde::Deserialize<'de> for #name {
                fn deserialize<D: __sw::serde::Deserializer<'de>>(
                    source: D,
                ) -> __sw::Result<Self, D::Error> {
                    __sw::deserialize_tagged(source)
                }
            }
        };
    })
}

/// The same enum without a tag, for serde to read the fields of a variant that we have chosen.
fn mirror(
    context: &Context<'_>,
    name: &Ident,
    derives: &Derives,
    records: &[&Record],
) -> Result<TokenStream> {
    let Derives { others, deserialize, serde_crate, .. } = derives;
    let untagged = format!("{}::__private::without_tag", context.library);
    let field = |field: &Field| {
        let Field { ident, syntax: syn::Field { attrs, ty, .. }, json, .. } = field;
        let serde = Serde::read(attrs)?;
        // A flattened map would otherwise collect the tag.
        let is_exposed = json.flattened && !serde.has("with") && !serde.has("deserialize_with");
        let shield = is_exposed.then(|| quote!(#[serde(deserialize_with = #untagged)]));
        let attrs = for_serde(attrs);
        Ok(quote!(#attrs #shield #ident: #ty))
    };
    let variants = records.iter().map(|Record { attrs, ident, fields, braced, .. }| {
        let fields = fields.iter().map(field).collect::<Result<Vec<_>>>()?;
        let (attrs, body) = (for_serde(attrs), braced.then(|| quote!({ #(#fields),* })));
        Ok(quote!(#attrs #ident #body))
    });
    let variants = variants.collect::<Result<Vec<_>>>()?;
    let (attrs, remote) = (for_serde(others), name.to_string());
    Ok(quote! {
        #[derive(#deserialize)]
        #serde_crate
        #[serde(remote = #remote)]
        #attrs
        enum __Mirror { #(#variants),* }
    })
}

fn for_serde(attrs: &[Attribute]) -> TokenStream {
    let attrs = attrs.iter().filter(|attr| attr.path().is_ident("serde"));
    quote!(#(#attrs)*)
}

fn stamp(records: &[&Record]) -> Option<TokenStream> {
    let arms = records.iter().filter_map(|record| {
        let stamped: Vec<_> = record.fields.iter().filter(|field| field.is_stamped()).collect();
        let fills = stamped.iter().map(|field| {
            let (span, mut variable) = (field.syntax.ty.span(), binding(field));
            variable.set_span(variable.span().located_at(span));
            let target = quote_spanned!(span=> #variable);
            if field.role == Role::Now {
                quote!(__sw::Now::stamp(#target, now))
            } else {
                quote!(__sw::Actor::stamp(#target, actor))
            }
        });
        let (variant, names) = (&record.ident, stamped.iter().map(|field| &field.ident));
        let variables = stamped.iter().map(|field| binding(field));
        // `&` and not `&&`: a missing actor must not leave a later field as the payload had it.
        (!stamped.is_empty())
            .then(|| quote!(Self::#variant { #(#names: #variables,)* .. } => #(#fills)&*,))
    });
    let arms: Vec<_> = arms.collect();
    (!arms.is_empty()).then(|| {
        quote! {
            fn stamp(&mut self, now: __sw::Timestamp, actor: __sw::Option<&str>) -> bool {
                match self { #(#arms)* _ => true }
            }
        }
    })
}
