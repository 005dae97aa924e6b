//! Writes the install script, the update scripts and the plain-SQL edition.
//!
//! Each is one file of `sql`, in which a line `\include PATTERN` stands for the files that match,
//! and `@version@` for the version. A pattern is relative to the source tree, which must be the
//! working directory. A Rust file that is included gives the SQL of its `#[sql]` functions.
//! That is read from the source, so no script depends on the built library.
#![forbid(unsafe_code)]

mod declarations;
mod options;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::options::Options;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Writes the extension's scripts into a folder, and gives the path of the install script.
pub fn write_extension(folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("pg_idgen--") {
            fs::remove_file(entry.path())?;
        }
    }

    // Replacing a function keeps its grants, and all that depends on it.
    let update = script("sql/update/update.sql")?
        .replace("\nCREATE FUNCTION ", "\nCREATE OR REPLACE FUNCTION ")
        .replace("\nCREATE PROCEDURE ", "\nCREATE OR REPLACE PROCEDURE ");
    let releases = fs::read_to_string("sql/update/releases.txt")?;
    let lines = releases.lines().filter(|line| !line.starts_with('#'));
    for release in lines.filter_map(|line| line.split_whitespace().next()) {
        fs::write(folder.join(format!("pg_idgen--{release}--{VERSION}.sql")), &update)?;
    }

    let install = folder.join(format!("pg_idgen--{VERSION}.sql"));
    fs::write(&install, script("sql/extension/install.sql")?)?;
    Ok(install)
}

pub fn write_plain_edition(folder: &Path) -> Result<()> {
    Ok(fs::write(folder.join("pg_idgen_plain.sql"), script("sql/plain/install.sql")?)?)
}

fn script(source: &str) -> Result<String> {
    let text = expand(Path::new(source))?.replace("@version@", VERSION);
    Ok(format!("-- Generated from {source}. Do not edit.\n{text}"))
}

fn expand(path: &Path) -> Result<String> {
    let name = path.display();
    let source = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    if path.extension().is_some_and(|extension| extension == "rs") {
        return declarations::of_file(&source).with_context(|| format!("in {name}"));
    }

    let mut text = String::new();
    for line in source.lines() {
        let Some(pattern) = line.strip_prefix("\\include ") else {
            text += line;
            text += "\n";
            continue;
        };
        let files = glob::glob(pattern)?.collect::<Result<Vec<_>, _>>()?;
        ensure!(!files.is_empty(), "{name} includes {pattern}, which matches no file");
        for file in files {
            let included = expand(&file)?;
            text += &included;
            text += if included.is_empty() { "" } else { "\n" };
        }
    }
    Ok(text)
}
