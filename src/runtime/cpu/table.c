/* The build compiles this once for each vector layer, as NW_KERNEL_TABLE of NW_TABLE_KERNELS. */
#include "runtime/cpu/kernels.h"

#include "kernel/f32/all.h"
#include "kernel/lean/all.h"

#ifdef NW_INTEGER_LAYER
#include "kernel/i8/all.h"
#endif

NW_TABLE_KERNELS(NW_KERNEL_ENTRY)

#define SLOT(id, function, params) [NW_KERNEL_##id] = function##_entry,

const nw_kernel_table NW_KERNEL_TABLE = {{NW_TABLE_KERNELS(SLOT)}};
