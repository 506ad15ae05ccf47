fn main() {
    napi_build::setup();
    // napi writes the type definitions of our exports here, and `npm run build` makes index.d.ts from them.
    let out_dir = std::env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    println!("cargo::rustc-env=NAPI_TYPE_DEF_TMP_FOLDER={out_dir}");
}
