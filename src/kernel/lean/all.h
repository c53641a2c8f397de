/* Every lean kernel: the 8-bit kernels for small machines, and for plans that save memory. */
#ifndef NW_KERNEL_LEAN_ALL_H
#define NW_KERNEL_LEAN_ALL_H

#include "kernel/lean/conv.h"
#include "kernel/lean/depthwise.h"
#include "kernel/lean/elementwise.h"
#include "kernel/lean/pool.h"

#endif
