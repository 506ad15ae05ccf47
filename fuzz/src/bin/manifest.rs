#![no_main]

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    for name in ["manifest.json", "manifest.yaml"] {
        dsh_gpt_bridge_fuzz::read_run_with(name, content);
    }
});
