//! The options of `#[sql]` and `#[sql_row]`, which idgen-macros documents.

use syn::LitStr;
use syn::meta::ParseNestedMeta;

#[derive(Default)]
pub struct Options {
    pub strict: bool,
    pub(crate) name: Option<String>,
    pub(crate) volatility: Option<&'static str>,
    pub(crate) parallel: Option<&'static str>,
    pub(crate) private: bool,
    pub(crate) unnamed: bool,
    /// Arguments by name, each with its default as SQL.
    pub(crate) defaults: Vec<(String, String)>,
}

impl Options {
    /// Takes in one option of the attribute's list.
    pub fn add(&mut self, option: ParseNestedMeta) -> syn::Result<()> {
        match option.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(text_of(&option)?),
            "immutable" => self.volatility = Some("IMMUTABLE"),
            "stable" => self.volatility = Some("STABLE"),
            "parallel_safe" => self.parallel = Some("SAFE"),
            "parallel_restricted" => self.parallel = Some("RESTRICTED"),
            "strict" => self.strict = true,
            "private" => self.private = true,
            "unnamed" => self.unnamed = true,
            "defaults" => option.parse_nested_meta(|default| {
                self.defaults.push((default.path.require_ident()?.to_string(), text_of(&default)?));
                Ok(())
            })?,
            _ => return Err(option.error("unknown option")),
        }
        Ok(())
    }

    pub(crate) fn qualified(&self, rust_name: &str) -> String {
        let schema = if self.private { "idgen_private" } else { "@extschema@" };
        format!("{schema}.{}", self.name.as_deref().unwrap_or(rust_name))
    }

    pub(crate) fn markings(&self) -> String {
        let volatility = self.volatility.unwrap_or("VOLATILE");
        let strict = if self.strict { " STRICT" } else { "" };
        format!("{volatility}{strict} PARALLEL {}", self.parallel.unwrap_or("UNSAFE"))
    }
}

fn text_of(option: &ParseNestedMeta) -> syn::Result<String> {
    Ok(option.value()?.parse::<LitStr>()?.value())
}
