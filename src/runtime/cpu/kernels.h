/* The vector kernels, built once for each instruction set. Generic ones are NULL here. */
#ifndef NW_RUNTIME_CPU_KERNELS_H
#define NW_RUNTIME_CPU_KERNELS_H

#include "kernel/list.h"

typedef struct {
    nw_kernel *of[NW_KERNEL_COUNT];
} nw_kernel_table;

extern const nw_kernel_table nw_portable_kernels, nw_sse2_kernels, nw_avx2_kernels,
    nw_avx512_kernels;

#endif
