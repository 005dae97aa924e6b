//! Keeps the library loaded for as long as the server runs.

fn main() {
    // The server unloads a library when its last function is dropped. The counters would go with
    // it, and UUIDs generated after the next CREATE FUNCTION could be lower than those before.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
