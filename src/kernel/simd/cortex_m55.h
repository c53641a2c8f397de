#ifndef NW_KERNEL_SIMD_CORTEX_M55_H
#define NW_KERNEL_SIMD_CORTEX_M55_H

#include "kernel/simd/portable.h"

#endif
