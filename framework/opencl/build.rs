//! `ocl` asks the linker for `-lOpenCL`, which many machines lack. This gives it an empty archive of
//! that name, and `src/loader.rs` supplies the functions.

fn main() -> std::io::Result<()> {
    let dir = std::env::var("OUT_DIR").expect("cargo sets it");
    println!("cargo::rustc-link-search=native={dir}");
    println!("cargo::rerun-if-changed=build.rs");
    std::fs::write(format!("{dir}/libOpenCL.a"), "!<arch>\n")
}
