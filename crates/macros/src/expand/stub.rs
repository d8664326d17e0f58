//! What stands in for a workflow that has a mistake, so that the mistake is the only error.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Error, Item, ItemMod, parse_quote};

use crate::declaration::Subject;
use crate::names;

/// The module, with each type of the workflow an alias of the error itself. The compiler says
/// nothing more about code that uses a type which failed to expand.
pub fn stub(library: &TokenStream, mut module: ItemMod, error: &Error) -> TokenStream {
    let error = error.to_compile_error();
    let instance = names::type_name("", &module.ident).ok();
    let any = names::type_name("Any", &module.ident).ok();
    let Some((_, items)) = &mut module.content else { return error };

    let fixed = ["Data", "Event", "Message", "Id"].map(|it| Ident::new(it, Span::call_site()));
    let mut types: Vec<_> = fixed.into_iter().chain(any).collect();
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
    let mut types: BTreeMap<_, _> = types.into_iter().map(|it| (names::plain(&it), it)).collect();
    let instance = instance.inspect(|instance| drop(types.remove(&names::plain(instance))));
    let is_replaced = |name: &Ident| {
        name == "State"
            || types.contains_key(&names::plain(name))
            || Some(name) == instance.as_ref()
    };
    items.retain(|item| !crate::check::type_declared_by(item).is_some_and(is_replaced));

    let (types, instance) = (types.values(), instance.iter());
    items.push(Item::Verbatim(quote! {
        use #library::__private::prelude::*;
        type __Mistake = #error;
        #(pub type #types = __Mistake;)*
        #(pub type #instance<S = ()> = <__Mistake as ::core::ops::Add<S>>::Output;)*
    }));
    module.attrs.push(parse_quote!(#[allow(unused)]));
    quote!(#module)
}
