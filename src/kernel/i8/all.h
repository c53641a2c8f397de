/* Every 8-bit vector kernel. */
#ifndef NW_KERNEL_I8_ALL_H
#define NW_KERNEL_I8_ALL_H

#include "kernel/i8/depthwise.h"
#include "kernel/i8/elementwise.h"
#include "kernel/i8/gemm.h"
#include "kernel/i8/pool.h"

#endif
