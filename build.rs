//! Serves `cargo pgrx`, which takes the install script from the library and the update scripts from
//! `sql`. Under `make` this does nothing, so that an edit to SQL does not relink the library.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if !cfg!(feature = "cargo-pgrx") {
        return Ok(());
    }
    for source in ["src", "sql"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let script = fs::canonicalize(idgen_schema::write_extension(Path::new("sql"))?)?;
    let code = format!("pgrx::extension_sql_file!({script:?}, name = \"script\", bootstrap);");
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("install_script.rs"), code)?)
}
