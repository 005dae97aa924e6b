//! `#[sql]` and `#[sql_row]`: the way from a call to the Rust function, and back. idgen-schema
//! writes the SQL declaration from the same signature.

use idgen_schema::Options;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{FnArg, ItemFn, ItemStruct, Result};

fn parse(tokens: TokenStream) -> Result<Options> {
    let mut options = Options::default();
    syn::meta::parser(|option| options.add(option)).parse2(tokens)?;
    Ok(options)
}

pub fn function(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (options, function) = (parse(options)?, syn::parse2::<ItemFn>(item)?);
    let (ident, inputs) = (&function.sig.ident, &function.sig.inputs);
    let (symbol, indexes) = (format!("pg_idgen_{ident}"), 0..inputs.len());
    let names = inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(typed.pat.to_token_stream().to_string()),
        FnArg::Receiver(_) => None,
    });
    let refuse_nulls = (!options.strict).then(|| quote!(call.refuse_nulls([#(#names),*])?;));
    Ok(quote! {
        #function
        crate::postgres::export!(#symbol, |call| {
            #refuse_nulls
            // SAFETY: the SQL declaration is written from this same signature.
            Ok(#ident(#(unsafe { call.argument(#indexes) }?),*))
        });
    })
}

pub fn row(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (_, row) = (parse(options)?, syn::parse2::<ItemStruct>(item)?);
    let (ident, fields) = (&row.ident, row.fields.members());
    Ok(quote! {
        #row
        impl crate::postgres::Output for #ident {
            fn prepare(
                self,
                call: &crate::postgres::Call,
            ) -> crate::error::Result<crate::postgres::Prepared> {
                Ok(call.row([#(crate::postgres::Output::prepare(self.#fields, call)?),*]))
            }
        }
    })
}
