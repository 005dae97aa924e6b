//! What `#[udf]` writes beside a function: its signature, the two C functions that the server
//! calls, and a record from which `scripts/build-mysql` writes the SQL scripts.
//!
//! The generated code only connects these to idgen-mysql's `server` module, which does the work.

use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Error, FnArg, ItemFn, LitInt, Pat, Result, Type};

#[derive(Default)]
struct Options {
    volatile: bool,
    refuses_null: bool,
    returns: Returns,
}

#[derive(Default)]
enum Returns {
    #[default]
    Integer,
    /// Text of up to this many bytes.
    Text(usize),
    /// Up to this many bytes that are no text.
    Binary(usize),
}

impl Options {
    fn parse(tokens: TokenStream) -> Result<Self> {
        const EXPECTED: &str = "expected `volatile`, `refuses_null`, `text = N` or `binary = N`";
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let length = || option.value()?.parse::<LitInt>()?.base10_parse();
            match option.path.require_ident()?.to_string().as_str() {
                "volatile" => options.volatile = true,
                "refuses_null" => options.refuses_null = true,
                "text" => options.returns = Returns::Text(length()?),
                "binary" => options.returns = Returns::Binary(length()?),
                _ => return Err(option.error(EXPECTED)),
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}

pub fn expand(options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let Options { volatile, refuses_null, returns } = Options::parse(options)?;
    let function: ItemFn = syn::parse2(function)?;
    let parameters = function.sig.inputs.iter().map(parameter).collect::<Result<Vec<_>>>()?;
    let ident = &function.sig.ident;
    let name = ident.unraw().to_string();
    let init_name = format!("{name}_init");

    // These two carry the span of each type, so that the compiler points at one that is wrong.
    let described = parameters
        .iter()
        .map(|(name, ty)| quote_spanned!(ty.span()=> crate::server::Parameter::of::<#ty>(#name)));
    let arguments = parameters
        .iter()
        .enumerate()
        .map(|(index, (_, ty))| quote_spanned!(ty.span()=> call.argument::<#ty>(#index)?));
    let body = quote!(|call: &crate::server::Call| #ident(#(#arguments),*));

    let (sql_type, returns, row) = match returns {
        Returns::Integer => ("INTEGER", quote!(Integer), integer_row(&body)),
        Returns::Text(length) => ("STRING", quote!(Text(#length)), text_row(&body)),
        Returns::Binary(length) => ("STRING", quote!(Binary(#length)), text_row(&body)),
    };
    let record = format!("{name} RETURNS {sql_type}\n");
    let (record_length, record) = (record.len(), Literal::byte_string(record.as_bytes()));

    Ok(quote! {
        #function

        #[allow(unsafe_code)]
        const _: () = {
            const SIGNATURE: &crate::server::Signature = &crate::server::Signature {
                name: #name,
                parameters: &[#(#described),*],
                returns: crate::server::Returns::#returns,
                volatile: #volatile,
                refuses_null: #refuses_null,
            };
            const _: () = SIGNATURE.check();

            #[used]
            #[unsafe(link_section = ".idgen_udf")]
            static RECORD: [u8; #record_length] = *#record;

            #[unsafe(export_name = #init_name)]
            unsafe extern "C" fn udf_init(
                init: &mut crate::server::UdfInit,
                args: &mut crate::server::UdfArgs,
                message: *mut std::ffi::c_char,
            ) -> bool {
                // SAFETY: only the server calls this, with its buffer for a message.
                unsafe { crate::server::entry::init(SIGNATURE, init, args, message) }
            }

            #[unsafe(export_name = #name)]
            #row
        };
    })
}

/// A parameter's name in SQL, and its type.
fn parameter(input: &FnArg) -> Result<(String, &Type)> {
    if let FnArg::Typed(typed) = input
        && let Pat::Ident(pattern) = &*typed.pat
    {
        return Ok((pattern.ident.unraw().to_string(), &typed.ty));
    }
    Err(Error::new_spanned(input, "a parameter needs a plain name, which error messages show"))
}

/// The C function that the server calls for each row if it was told `RETURNS INTEGER`.
fn integer_row(body: &TokenStream) -> TokenStream {
    quote! {
        unsafe extern "C" fn udf_row(
            _: *mut crate::server::UdfInit,
            args: &crate::server::UdfArgs,
            is_null: &mut u8,
            _error: *mut u8,
        ) -> i64 {
            let body = #body;
            // SAFETY: only the server calls this, for a row.
            unsafe { crate::server::entry::integer(SIGNATURE, body, args, is_null) }
        }
    }
}

/// The C function that the server calls for each row if it was told `RETURNS STRING`.
fn text_row(body: &TokenStream) -> TokenStream {
    quote! {
        unsafe extern "C" fn udf_row(
            _: *mut crate::server::UdfInit,
            args: &crate::server::UdfArgs,
            buffer: *mut u8,
            length: &mut std::ffi::c_ulong,
            is_null: &mut u8,
            _error: *mut u8,
        ) -> *mut u8 {
            let body = #body;
            // SAFETY: only the server calls this, for a row and with its buffer for the result.
            unsafe { crate::server::entry::text(SIGNATURE, body, args, buffer, length, is_null) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(options: &str, function: &str) -> String {
        expand(options.parse().unwrap(), function.parse().unwrap()).unwrap_err().to_string()
    }

    #[test]
    fn a_misspelt_option_is_refused() {
        assert!(refusal("volatil", "fn f() {}").starts_with("expected `volatile`"));
    }

    #[test]
    fn a_parameter_without_a_name_is_refused() {
        assert!(refusal("", "fn f(_: i64) {}").contains("needs a plain name"));
    }
}
