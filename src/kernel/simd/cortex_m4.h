#ifndef NW_KERNEL_SIMD_CORTEX_M4_H
#define NW_KERNEL_SIMD_CORTEX_M4_H

#include "kernel/simd/portable.h"

#endif
