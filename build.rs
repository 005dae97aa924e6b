//! Hands the install script to `cargo pgrx`, so that it installs what `make install` does.

use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=sql/parts");
    println!("cargo::rerun-if-changed=scripts/schema");

    let output = Command::new("scripts/schema").output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let script = String::from_utf8(output.stdout)?;
    let source = format!("pgrx::extension_sql!({script:?}, name = \"script\", bootstrap);");
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("script.rs"), source)?)
}
