/* The parameters of the float32 vector kernels, which are the same for every vector layer. */
#ifndef NW_KERNEL_F32_PARAMS_H
#define NW_KERNEL_F32_PARAMS_H

#include "kernel/function.h"
#include "kernel/geometry.h"

#endif
