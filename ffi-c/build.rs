//! Gives the shared library the name that programs will load it by.

fn main() {
    // The ABI only ever grows, so this number stays 1 whatever the release is called.
    let name = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => "-install_name,@rpath/libshuffle_seal.1.dylib",
        _ => "-soname,libshuffle_seal.so.1",
    };
    println!("cargo::rustc-link-arg-cdylib=-Wl,{name}");
    println!("cargo::rerun-if-changed=build.rs");
}
