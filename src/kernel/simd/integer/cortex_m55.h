#ifndef NW_KERNEL_SIMD_INTEGER_CORTEX_M55_H
#define NW_KERNEL_SIMD_INTEGER_CORTEX_M55_H

#include "kernel/simd/integer/portable.h"

#endif
