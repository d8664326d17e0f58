//! The attribute macros of statewise. Use them through that crate, which documents them.
//!
//! A workflow passes through three stages: `parse` reads the module into a `Declaration`, `check`
//! builds its `Table` and proves the graph sound, and `expand` writes the code. Each stops at the
//! first mistake, since later ones are usually its echoes.

mod check;
mod data;
mod declaration;
mod expand;
mod names;
mod parse;
mod stored;
#[cfg(test)]
mod tests;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemMod};

// Its documentation is on the re-export, where examples can use the library.
#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn workflow(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand_workflow(&library(), arguments.into(), item.into()).into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn data(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    data::expand(&library(), &arguments.into(), item.into()).into()
}

fn expand_workflow(
    library: &TokenStream,
    arguments: TokenStream,
    item: TokenStream,
) -> TokenStream {
    let module: ItemMod = match syn::parse2(item.clone()) {
        Ok(module) => module,
        Err(error) => return unparsed(item, &error),
    };
    let expanded = parse::declaration(arguments, module.clone()).and_then(|declaration| {
        let table = check::table(&declaration)?;
        expand::module(library, &declaration, &table)
    });
    expanded.unwrap_or_else(|error| expand::stub(library, module, &error))
}

/// The error for input that is not a well-formed module.
fn unparsed(item: TokenStream, error: &Error) -> TokenStream {
    let Ok(item) = syn::parse2::<syn::Item>(item) else { return error.to_compile_error() };
    let message = "a workflow is declared on an inline module: `mod order { ... }`";
    let error = Error::new(error.span(), message).into_compile_error();
    quote!(#error #item)
}

/// The path of the statewise crate, under whatever name the user's manifest gives it.
fn library() -> TokenStream {
    // The library names itself `statewise`, as its examples and doctests do.
    let renamed = match crate_name("statewise") {
        Ok(FoundCrate::Name(name)) => names::identifier(&name, proc_macro2::Span::call_site()),
        Ok(FoundCrate::Itself) | Err(_) => None,
    };
    renamed.map_or_else(|| quote!(::statewise), |name| quote!(::#name))
}
