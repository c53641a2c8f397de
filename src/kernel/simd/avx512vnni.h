/* VNNI adds nothing for floats. */
#ifndef NW_KERNEL_SIMD_AVX512VNNI_H
#define NW_KERNEL_SIMD_AVX512VNNI_H

#include "kernel/simd/avx512.h"

#endif
