#include "program/target.h"

#include <stddef.h>
#include <string.h>

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

enum { KIB = 1024 };

/* Linux's bits, which only the headers of an Arm system name. */
enum { ARM_NEON = 1 << 12, ARM_VFPV4 = 1 << 16, ARM64_DOTPROD = 1 << 20, ARM64_I8MM = 1 << 13 };

const nw_isa_info nw_isas[NW_ISA_COUNT] = {
    [NW_ISA_PORTABLE] = {"portable", {NULL}, .integer_bytes = 0},
    [NW_ISA_SSE2] = {"sse2", {NULL}, .integer_bytes = 16},
    [NW_ISA_AVX2] = {"avx2", {"avx2", "fma", NULL}, .integer_bytes = 32},
    [NW_ISA_AVX512] = {"avx512", {"avx512f", "avx512bw", "avx512vl", NULL}, .integer_bytes = 64},
    [NW_ISA_AVX512_VNNI] = {"avx512vnni",
                            {"avx512f", "avx512bw", "avx512vl", "avx512vnni", NULL},
                            .integer_bytes = 64,
                            .reads_lines = true,
                            .base = NW_ISA_AVX512},
    [NW_ISA_AARCH64] = {"aarch64",
                        {NULL},
                        .integer_bytes = 16,
                        .condition = "defined __aarch64__",
                        .flags = "a compiler for AArch64",
                        .signed_data = true},
    [NW_ISA_DOTPROD] = {"dotprod",
                        {"dotprod", NULL},
                        .integer_bytes = 16,
                        .gcc_features = "arch=armv8.2-a+dotprod",
                        .hwcaps = {ARM64_DOTPROD},
                        .signed_data = true,
                        .base = NW_ISA_AARCH64},
    [NW_ISA_I8MM] = {"i8mm",
                     {"dotprod", "i8mm", NULL},
                     .integer_bytes = 16,
                     .gcc_features = "arch=armv8.2-a+dotprod+i8mm",
                     .hwcaps = {ARM64_DOTPROD, ARM64_I8MM},
                     .signed_data = true,
                     .base = NW_ISA_AARCH64},
    [NW_ISA_ARMV7] = {"armv7",
                      {"neon", "vfp4", NULL},
                      .integer_bytes = 16,
                      .condition = "defined __arm__ && defined __ARM_FP && (defined "
                                   "__ARM_FEATURE_FMA || !defined __clang__)",
                      .flags = "-march=armv7-a -mfpu=neon-vfpv4",
                      .gcc_features = "fpu=neon-vfpv4",
                      .hwcaps = {ARM_NEON | ARM_VFPV4},
                      .signed_data = true},
    [NW_ISA_CORTEX_M4] = {"cortex_m4",
                          {NULL},
                          .integer_bytes = 0,
                          .condition = "__ARM_FEATURE_SIMD32",
                          .flags = "-mcpu=cortex-m4 -mthumb",
                          .lean_run = 4},
    [NW_ISA_CORTEX_M55] = {"cortex_m55",
                           {NULL},
                           .integer_bytes = 0,
                           .condition = "__ARM_FEATURE_MVE",
                           .flags = "-mcpu=cortex-m55 -mthumb -mfloat-abi=hard",
                           .lean_run = 16},
    [NW_ISA_WASM] = {"wasm",
                     {NULL},
                     .integer_bytes = 16,
                     .condition = "__wasm_simd128__",
                     .flags = "clang --target=wasm32-wasi -msimd128"},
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
    {"aarch64",
     {NW_ISA_I8MM, NW_ISA_DOTPROD, NW_ISA_AARCH64},
     3,
     .alignment = 64,
     .panel = 16,
     .cache_bytes = 256 * KIB,
     .weight_cost = 8},
    {"armv7",
     {NW_ISA_ARMV7},
     1,
     .alignment = 64,
     .panel = 8,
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
     .alignment = 8,
     .panel = 4,
     .is_32_bit = true,
     .cache_bytes = 256 * KIB,
     .embeds_strings = true,
     .lacks_threads = true},
    {"cortex-m55",
     {NW_ISA_CORTEX_M55},
     1,
     .alignment = 8,
     .panel = 4,
     .is_32_bit = true,
     .cache_bytes = 256 * KIB,
     .embeds_strings = true,
     .lacks_threads = true},
    {"wasm",
     {NW_ISA_WASM},
     1,
     .alignment = 16,
     .panel = 8,
     .cache_bytes = 256 * KIB,
     .weight_cost = 4,
     .embeds_strings = true,
     .lacks_threads = true},
    {"acl-neon",
     {NW_ISA_AARCH64},
     1,
     .alignment = 64,
     .panel = 16,
     .cache_bytes = 256 * KIB,
     .weight_cost = 8,
     .library = NW_ACL_NEON},
    {"acl-cl",
     {NW_ISA_AARCH64},
     1,
     .alignment = 64,
     .panel = 16,
     .cache_bytes = 256 * KIB,
     .weight_cost = 8,
     .library = NW_ACL_CL},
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

nw_isa nw_isa_base(nw_isa isa) { return nw_isas[isa].base ? nw_isas[isa].base : isa; }

#define DOT_KERNEL(id, function, params) [NW_KERNEL_##id] = true,

nw_isa nw_isa_serving(nw_isa isa, nw_kernel_id kernel) {
    static const bool varies[NW_KERNEL_COUNT] = {NW_DOT_KERNELS(DOT_KERNEL)};
    return varies[kernel] ? isa : nw_isa_base(isa);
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
#elif defined __aarch64__
    case NW_ISA_AARCH64:
    case NW_ISA_DOTPROD:
    case NW_ISA_I8MM:
        return !(nw_isas[isa].hwcaps[0] & ~getauxval(AT_HWCAP)) &&
               !(nw_isas[isa].hwcaps[1] & ~getauxval(AT_HWCAP2));
#endif
    default: return isa == NW_ISA_PORTABLE;
    }
}
