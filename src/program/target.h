/* The processors that programs are made for. */
#ifndef NW_PROGRAM_TARGET_H
#define NW_PROGRAM_TARGET_H

#include "kernel/list.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NW_ISA_PORTABLE,
    NW_ISA_SSE2,
    NW_ISA_AVX2,
    NW_ISA_AVX512,
    NW_ISA_AVX512_VNNI,
    NW_ISA_AARCH64,
    NW_ISA_DOTPROD,
    NW_ISA_I8MM,
    NW_ISA_ARMV7,
    NW_ISA_CORTEX_M4,
    NW_ISA_CORTEX_M55,
    NW_ISA_WASM,
    NW_ISA_COUNT
} nw_isa;

typedef struct {
    const char *name;        /* Its vector layer is kernel/simd/NAME.h. */
    const char *features[5]; /* Beyond the baseline, as Clang names them. NULL ends the list. */
    int integer_bytes;       /* The size of its nw_ivec. With none, the lean kernels serve. */

    /* Where the user's flags must enable it: what the preprocessor then holds true, and the flags.
     */
    const char *condition, *flags;

    const char *gcc_features; /* Where GCC has other names. */
    uint32_t hwcaps[2];       /* On Arm, the bits of AT_HWCAP and AT_HWCAP2 that show them. */
    bool reads_lines;         /* NW_READS_LINES of its integer layer. */
    bool signed_data;         /* In its 8-bit matrix products. */

    /* A variant has only the NW_DOT_KERNELS of its own, and leaves the rest to this one. */
    nw_isa base;

    int lean_run; /* The run of weights of its own layer in kernel/simd/lean, if it has one. */
} nw_isa_info;

extern const nw_isa_info nw_isas[NW_ISA_COUNT];

/* Itself, unless it is a variant. */
nw_isa nw_isa_base(nw_isa isa);

/* The one whose code does this kernel: itself or its base. */
nw_isa nw_isa_serving(nw_isa isa, nw_kernel_id kernel);

/* The half of the Arm Compute Library that does what it can of a program. */
typedef enum { NW_NO_LIBRARY, NW_ACL_NEON, NW_ACL_CL } nw_library;

typedef struct {
    const char *name;
    nw_isa isas[4]; /* Best first. One program serves them all. */
    int isa_count;
    int alignment;   /* Of buffers, in bytes. At least 8. */
    int panel;       /* The columns in a panel of packed weights: NW_PANEL of its vector layers. */
    int cache_bytes; /* The second-level cache that blocking counts on. */

    /* The multiply-adds that a core does while one weight comes from main memory. Zero on a target
     * whose weights must not grow for the sake of speed. */
    int weight_cost;

    nw_library library;
    bool is_32_bit;
    bool embeds_strings; /* Embedded weights are C literals, and not a file for the assembler. */
    bool lacks_threads;
} nw_target;

/* It ends with an entry that has no name. */
extern const nw_target nw_targets[];

/* "native" gives the best target of this processor. NULL for an unknown name. */
const nw_target *nw_target_named(const char *name);

/* Whether this processor, and this build, can run it. */
bool nw_isa_runs_here(nw_isa isa);

#endif
