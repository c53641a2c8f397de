#include "program/target.h"

#include <stddef.h>
#include <string.h>

enum { KIB = 1024 };

const nw_isa_info nw_isas[NW_ISA_COUNT] = {
    [NW_ISA_PORTABLE] = {"portable", {NULL}, 4},
    [NW_ISA_SSE2] = {"sse2", {NULL}, 16},
    [NW_ISA_AVX2] = {"avx2", {"avx2", "fma", NULL}, 32},
    [NW_ISA_AVX512] = {"avx512", {"avx512f", "avx512bw", "avx512vl", NULL}, 64},
    [NW_ISA_AVX512_VNNI] = {"avx512vnni",
                            {"avx512f", "avx512bw", "avx512vl", "avx512vnni", NULL},
                            64},
    [NW_ISA_CORTEX_M4] =
        {"cortex_m4", {NULL}, 4, "__ARM_FEATURE_SIMD32", "-mcpu=cortex-m4 -mthumb"},
    [NW_ISA_CORTEX_M55] =
        {"cortex_m55", {NULL}, 4, "__ARM_FEATURE_MVE", "-mcpu=cortex-m55 -mthumb -mfloat-abi=hard"},
    [NW_ISA_WASM] =
        {"wasm", {NULL}, 16, "__wasm_simd128__", "clang --target=wasm32-wasi -msimd128"},
};

/* Best first, since "native" takes the first that runs. */
const nw_target nw_targets[] = {
    {"avx512",
     {NW_ISA_AVX512_VNNI, NW_ISA_AVX512},
     2,
     .alignment = 64,
     .panel = 16,
     .cache_bytes = 1024 * KIB,
     .weight_cost = 24},
    {"avx2",
     {NW_ISA_AVX2},
     1,
     .alignment = 64,
     .panel = 16,
     .cache_bytes = 512 * KIB,
     .weight_cost = 12},
    {"sse2",
     {NW_ISA_SSE2},
     1,
     .alignment = 64,
     .panel = 16,
     .cache_bytes = 256 * KIB,
     .weight_cost = 4},
    {"portable",
     {NW_ISA_PORTABLE},
     1,
     .alignment = 16,
     .panel = 8,
     .cache_bytes = 256 * KIB,
     .embeds_strings = true},
    {"x86-64",
     {NW_ISA_AVX512_VNNI, NW_ISA_AVX512, NW_ISA_AVX2, NW_ISA_SSE2},
     4,
     .alignment = 64,
     .panel = 16,
     .cache_bytes = 512 * KIB,
     .weight_cost = 12},
    {"cortex-m4",
     {NW_ISA_CORTEX_M4},
     1,
     .alignment = 16,
     .panel = 8,
     .cache_bytes = 256 * KIB,
     .embeds_strings = true},
    {"cortex-m55",
     {NW_ISA_CORTEX_M55},
     1,
     .alignment = 16,
     .panel = 8,
     .cache_bytes = 256 * KIB,
     .embeds_strings = true},
    {"wasm",
     {NW_ISA_WASM},
     1,
     .alignment = 16,
     .panel = 8,
     .cache_bytes = 256 * KIB,
     .weight_cost = 4,
     .embeds_strings = true,
     .lacks_threads = true},
    {0},
};

const nw_target *nw_target_named(const char *name) {
    bool native = strcmp(name, "native") == 0;
    for (const nw_target *target = nw_targets; target->name; target++)
        if (native ? nw_isa_runs_here(target->isas[target->isa_count - 1])
                   : strcmp(name, target->name) == 0)
            return target;
    return NULL;
}

bool nw_isa_runs_here(nw_isa isa) {
    switch (isa) {
#ifdef __x86_64__
    case NW_ISA_SSE2: return true;
    case NW_ISA_AVX2: return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    case NW_ISA_AVX512:
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    case NW_ISA_AVX512_VNNI:
        return nw_isa_runs_here(NW_ISA_AVX512) && __builtin_cpu_supports("avx512vnni");
#endif
    default: return isa == NW_ISA_PORTABLE;
    }
}
