fn main() {
    // `include_dir!` does not tell Cargo about files that are added or removed.
    println!("cargo::rerun-if-changed=../../extension");
    println!("cargo::rerun-if-changed=../../recipes");
}
