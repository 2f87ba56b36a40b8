//! Sets the linker's flags.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The JVM closes a library when it collects the class loader, though the library's threads may still run.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
