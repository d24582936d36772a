fn main() {
    // Both are embedded in the binary.
    println!("cargo::rerun-if-changed=../../characters");
    println!("cargo::rerun-if-changed=../../blocks/skills");
}
