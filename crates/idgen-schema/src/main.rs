//! Writes the scripts of the source tree in the working directory. `make` runs this.
#![forbid(unsafe_code)]

use std::path::Path;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("usage: idgen-schema FOLDER")?;
    idgen_schema::write_extension(Path::new(&folder))?;
    idgen_schema::write_plain_edition(Path::new(&folder))
}
