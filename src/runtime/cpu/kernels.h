/* The kernels that this build can run. */
#ifndef NW_RUNTIME_CPU_KERNELS_H
#define NW_RUNTIME_CPU_KERNELS_H

#include "program/backend.h"

/* The instruction set must run here. */
nw_kernel *nw_kernel_for(nw_kernel_id id, nw_isa isa);

/* The `bind` of the back ends that work in the host's memory. */
nw_action nw_bind_on_host(nw_job *job, void *session, const struct nw_step *step, nw_isa isa);

/* The vector kernels, built once for each instruction set. Generic ones are NULL here, as are those
 * that a variant leaves to its base. */
typedef struct {
    nw_kernel *of[NW_KERNEL_COUNT];
} nw_kernel_table;

extern const nw_kernel_table nw_portable_kernels, nw_sse2_kernels, nw_avx2_kernels,
    nw_avx512_kernels, nw_avx512vnni_kernels, nw_aarch64_kernels, nw_dotprod_kernels,
    nw_i8mm_kernels;

#endif
