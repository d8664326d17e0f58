//! What stands in for a workflow that has a mistake, so that the mistake is the only error.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Error, Item, ItemMod, parse_quote};

use crate::declaration::Subject;
use crate::names;

/// The module, with each type of the workflow imported from nowhere. The compiler does not report
/// such an import beside a `compile_error!`, and says nothing about code that uses its names.
pub fn stub(library: &TokenStream, mut module: ItemMod, error: &Error) -> TokenStream {
    let error = error.to_compile_error();
    let instance = names::type_name("", &module.ident).ok();
    let any = names::type_name("Any", &module.ident).ok();
    let Some((_, items)) = &mut module.content else { return error };

    let fixed = ["Data", "Event", "Message", "Id"].map(|it| Ident::new(it, Span::call_site()));
    let mut types: Vec<_> = fixed.into_iter().chain(instance).chain(any).collect();
    for item in items.iter_mut() {
        match item {
            Item::Enum(item) if item.ident == "State" => {
                types.extend(item.variants.iter().map(|variant| variant.ident.clone()));
            }
            Item::Fn(item) => (item.attrs)
                .retain(|attr| !Subject::ALL.iter().any(|it| attr.path().is_ident(it.word()))),
            _ => {}
        }
    }
    let types: BTreeMap<_, _> = types.into_iter().map(|it| (names::plain(&it), it)).collect();
    let is_replaced = |name: &Ident| name == "State" || types.contains_key(&names::plain(name));
    items.retain(|item| !crate::check::type_declared_by(item).is_some_and(is_replaced));

    let types = types.values();
    items.push(Item::Verbatim(quote! {
        #error
        use #library::__private::prelude::*;
        pub use self::{#(__Mistake as #types),*};
    }));
    module.attrs.push(parse_quote!(#[allow(unused)]));
    quote!(#module)
}
