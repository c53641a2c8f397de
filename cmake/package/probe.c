/* Its error names the best target that this compiler, with these flags, can build. */
#if defined __x86_64__ && defined __LP64__ && defined __ELF__
#error "nnweld_target=x86-64"
#elif defined __aarch64__ && defined __linux__
#error "nnweld_target=aarch64"
#elif defined __ARM_FEATURE_MVE
#error "nnweld_target=cortex-m55"
#elif defined __ARM_FEATURE_SIMD32 && __ARM_ARCH_PROFILE == 'M'
#error "nnweld_target=cortex-m4"
#elif defined __ARM_NEON && defined __ARM_FEATURE_FMA && defined __linux__
#error "nnweld_target=armv7"
#elif defined __wasm_simd128__
#error "nnweld_target=wasm"
#else
#error "nnweld_target=portable"
#endif
