/* Every float32 vector kernel. */
#ifndef NW_KERNEL_F32_ALL_H
#define NW_KERNEL_F32_ALL_H

#include "kernel/f32/attention.h"
#include "kernel/f32/chain.h"
#include "kernel/f32/conv_narrow.h"
#include "kernel/f32/depthwise.h"
#include "kernel/f32/gemm.h"
#include "kernel/f32/lanes.h"
#include "kernel/f32/pool.h"
#include "kernel/f32/resize.h"
#include "kernel/f32/winograd.h"

#endif
