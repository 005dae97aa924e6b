//! `#[sql]` and `#[sql_row]`.
//!
//! A macro sees only how a type is spelled. So the SQL is written as a list of pieces, some of
//! them constants of the extension's `SqlType` trait, and the compiler joins them. A type that
//! cannot be an argument or a result lacks the trait, and does not compile.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{
    Attribute, Error, Expr, FnArg, Ident, ItemFn, ItemStruct, LitStr, Pat, Result, ReturnType, Type,
};

#[derive(Default)]
struct Options {
    name: Option<String>,
    volatility: Option<&'static str>,
    parallel: Option<&'static str>,
    strict: bool,
    private: bool,
    unnamed: bool,
    supports_planner: bool,
    /// Arguments by name, each with a constant that holds its default as SQL.
    defaults: Vec<(Ident, Expr)>,
}

impl Options {
    fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let text = || option.value()?.parse::<LitStr>().map(|text| Some(text.value()));
            match option.path.require_ident()?.to_string().as_str() {
                "name" => options.name = text()?,
                "immutable" => options.volatility = Some("IMMUTABLE"),
                "stable" => options.volatility = Some("STABLE"),
                "parallel_safe" => options.parallel = Some("SAFE"),
                "parallel_restricted" => options.parallel = Some("RESTRICTED"),
                "strict" => options.strict = true,
                "private" => options.private = true,
                "unnamed" => options.unnamed = true,
                "supports_planner" => options.supports_planner = true,
                "defaults" => option.parse_nested_meta(|default| {
                    let name = default.path.require_ident()?.unraw();
                    options.defaults.push((name, default.value()?.parse()?));
                    Ok(())
                })?,
                _ => return Err(option.error("unknown option")),
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    fn qualified(&self, rust_name: &str) -> String {
        let schema = if self.private { "idgen_private" } else { "@extschema@" };
        format!("{schema}.{}", self.name.as_deref().unwrap_or(rust_name))
    }

    fn markings(&self) -> String {
        let volatility = self.volatility.unwrap_or("VOLATILE");
        let strict = if self.strict { " STRICT" } else { "" };
        format!("{volatility}{strict} PARALLEL {}", self.parallel.unwrap_or("UNSAFE"))
    }
}

/// Puts SQL into the library, where scripts/schema finds it by its `kind`.
fn declare(kind: &str, sql: TokenStream) -> TokenStream {
    quote!(crate::server::declare!(#kind, " ", #sql, "\n\0");)
}

/// An argument of a function, or a field of a row.
struct Column<'t> {
    name: String,
    ty: &'t Type,
    default: Option<&'t Expr>,
}

impl Column<'_> {
    fn is_optional(&self) -> bool {
        let Type::Path(ty) = self.ty else { return false };
        ty.path.segments.last().is_some_and(|segment| segment.ident == "Optional")
    }
}

/// The pieces of `name type, name type`, with `label` giving what precedes each type. Only a list
/// with labels has the defaults.
fn list(columns: &[Column], label: impl Fn(&str) -> String) -> TokenStream {
    let pieces = columns.iter().enumerate().map(|(index, Column { name, ty, default })| {
        let label = label(name);
        let default = default.filter(|_| !label.is_empty()).map(|sql| quote!(, " DEFAULT ", #sql));
        let before = format!("{}{label}", if index > 0 { ", " } else { "" });
        quote!(#before, <#ty as crate::server::SqlType>::SQL #default)
    });
    quote!("" #(, #pieces)*)
}

/// The first paragraph of a doc comment as a SQL literal's contents, in the style of PostgreSQL's
/// own comments: with no capital to begin it and no full stop.
fn comment(attributes: &[Attribute], item: impl ToTokens) -> Result<String> {
    let lines = attributes.iter().filter(|a| a.path().is_ident("doc")).filter_map(|attribute| {
        let line = attribute.meta.require_name_value().ok()?.value.to_token_stream();
        Some(syn::parse2::<LitStr>(line).ok()?.value().trim().to_owned())
    });
    let text = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    let text = text.trim_end_matches('.').replace('`', "").replace('\'', "''");
    match text.split_at_checked(1) {
        Some((first, rest)) => Ok(first.to_ascii_lowercase() + rest),
        None => Err(Error::new_spanned(item, "a doc comment is needed, for the SQL comment")),
    }
}

fn arguments<'t>(function: &'t ItemFn, options: &'t Options) -> Result<Vec<Column<'t>>> {
    let count = function.sig.inputs.len();
    let columns = function.sig.inputs.iter().enumerate().map(|(index, input)| {
        let FnArg::Typed(typed) = input else { return None };
        let Pat::Ident(pattern) = &*typed.pat else { return None };
        let name = pattern.ident.unraw().to_string();
        let default = options.defaults.iter().find(|(of, _)| *of == name).map(|(_, sql)| sql);
        let column = Column { name, ty: &typed.ty, default };
        (index + 1 == count || !column.is_optional()).then_some(column)
    });
    let rule = "each argument needs a plain name, and only the last may be optional";
    columns.collect::<Option<_>>().ok_or_else(|| Error::new_spanned(&function.sig.inputs, rule))
}

pub fn function(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (options, function) = (Options::parse(options)?, syn::parse2::<ItemFn>(item)?);
    let (ident, arguments) = (&function.sig.ident, arguments(&function, &options)?);
    if arguments.iter().filter(|it| it.default.is_some()).count() < options.defaults.len() {
        return Err(Error::new(Span::call_site(), "each default must name another argument"));
    }
    let (symbol, name) = (format!("pg_idgen_{ident}"), options.qualified(&ident.to_string()));
    let comment = comment(&function.attrs, ident)?;
    let markings = options.markings();
    let result = match &function.sig.output {
        ReturnType::Type(_, ty) => ty.to_token_stream(),
        ReturnType::Default => quote!(()),
    };

    let overloads = match arguments.split_last() {
        Some((last @ Column { ty, .. }, required)) if last.is_optional() => {
            vec![(required, quote!(<#ty>::WITHOUT)), (&arguments, quote!(<#ty>::WITH))]
        }
        _ => vec![(&arguments[..], quote!(""))],
    };
    let declarations = overloads.into_iter().map(|(arguments, comment_end)| {
        let types = list(arguments, |_| String::new());
        let inputs =
            if options.unnamed { types.clone() } else { list(arguments, |n| format!("{n} ")) };
        let has_inputs = !arguments.is_empty();
        let outputs = quote!(<#result as crate::server::Output>::OUT_PARAMETERS);
        let sql = quote! {
            "CREATE FUNCTION ", #name, "(", #inputs,
            if #has_inputs && !#outputs.is_empty() { ", " } else { "" }, #outputs, ")\n",
            "    RETURNS ", <#result as crate::server::SqlType>::SQL, "\n",
            "    AS 'MODULE_PATHNAME', '", #symbol, "' LANGUAGE c ", #markings, ";\n",
            "COMMENT ON FUNCTION ", #name, "(", #types, ") IS\n",
            "    '", #comment, #comment_end, "';\n"
        };
        declare("functions", sql)
    });
    let declarations = declarations.collect::<TokenStream>();

    let names = arguments.iter().map(|argument| &argument.name);
    let refuse_nulls = (!options.strict).then(|| quote!(call.refuse_nulls([#(#names),*])?;));
    let support = options.supports_planner.then(|| {
        quote!(if let Some(answer) = call.serve_planner() {
            return Ok(answer);
        })
    });
    let indexes = 0..arguments.len();
    Ok(quote! {
        #function
        #declarations
        crate::server::export!(#symbol, |call| {
            #support
            #refuse_nulls
            Ok(#ident(#(call.argument(#indexes)?),*))
        });
    })
}

pub fn row(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (options, row) = (Options::parse(options)?, syn::parse2::<ItemStruct>(item)?);
    let ident = &row.ident;
    let idents: Vec<_> = row.fields.iter().filter_map(|field| field.ident.as_ref()).collect();
    let fields: Vec<_> = std::iter::zip(&idents, &row.fields)
        .map(|(ident, field)| Column {
            name: ident.unraw().to_string(),
            ty: &field.ty,
            default: None,
        })
        .collect();

    let (sql_type, outputs, declaration) = if options.name.is_some() {
        let (name, comment) = (options.qualified(""), comment(&row.attrs, ident)?);
        let fields = list(&fields, |name| format!("{name} "));
        let sql = quote! {
            "CREATE TYPE ", #name, " AS (\n    ", #fields, "\n);\n",
            "COMMENT ON TYPE ", #name, " IS '", #comment, "';\n"
        };
        (name, quote!(""), declare("types", sql))
    } else {
        ("record".into(), list(&fields, |name| format!("OUT {name} ")), quote!())
    };
    Ok(quote! {
        #row
        #declaration
        impl crate::server::SqlType for #ident {
            const SQL: &str = #sql_type;
        }
        impl crate::server::Output for #ident {
            const OUT_PARAMETERS: &str = crate::server::join!(#outputs);

            fn prepare(self, call: &crate::server::Call) -> crate::error::Result<crate::server::Prepared> {
                Ok(call.row([#(crate::server::Output::prepare(self.#idents, call)?),*]))
            }
        }
    })
}
