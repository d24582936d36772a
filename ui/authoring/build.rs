fn main() {
    // They are embedded in the binary.
    println!("cargo::rerun-if-changed=patterns");
}
