#![no_main]

libfuzzer_sys::fuzz_target!(|content: &[u8]| dsh_gpt_bridge_fuzz::read_run_with("FACTS.md", content));
