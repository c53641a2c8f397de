#ifndef NW_KERNEL_SIMD_INTEGER_CORTEX_M4_H
#define NW_KERNEL_SIMD_INTEGER_CORTEX_M4_H

#include "kernel/simd/integer/portable.h"

#endif
