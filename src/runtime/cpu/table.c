/* The build compiles this once for each vector layer, and names the table NW_KERNEL_TABLE. */
#include "runtime/cpu/kernels.h"

#include "kernel/f32/all.h"
#include "kernel/i8/all.h"

NW_VECTOR_KERNELS(NW_KERNEL_ENTRY)

#define SLOT(id, function, params) [NW_KERNEL_##id] = function##_entry,

const nw_kernel_table NW_KERNEL_TABLE = {{NW_VECTOR_KERNELS(SLOT)}};
