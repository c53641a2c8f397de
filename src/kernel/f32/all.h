/* Every float32 vector kernel. */
#ifndef NW_KERNEL_F32_ALL_H
#define NW_KERNEL_F32_ALL_H

#include "kernel/f32/params.h"
#include "kernel/simd/simd.h"

#endif
