#ifndef NW_KERNEL_SIMD_AARCH64_H
#define NW_KERNEL_SIMD_AARCH64_H

#include "kernel/simd/neon.h"

#define NW_PANEL 16
#define NW_TILE_VECTORS 4
#define NW_BUNDLE 4

static inline nw_vec vec_sqrt(nw_vec x) { return vsqrtq_f32(x); }

static inline nw_vec vec_round(nw_vec x) { return vrndnq_f32(x); }

#endif
