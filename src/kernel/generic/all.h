/* Every generic kernel. They compute in double or in 64-bit integers, and favour being plain. */
#ifndef NW_KERNEL_GENERIC_ALL_H
#define NW_KERNEL_GENERIC_ALL_H

#include "kernel/generic/box_pool.h"
#include "kernel/generic/conv.h"
#include "kernel/generic/copy.h"
#include "kernel/generic/forest.h"
#include "kernel/generic/fourier.h"
#include "kernel/generic/gather.h"
#include "kernel/generic/integer.h"
#include "kernel/generic/integer_product.h"
#include "kernel/generic/lanes.h"
#include "kernel/generic/map.h"
#include "kernel/generic/matmul.h"
#include "kernel/generic/pack.h"
#include "kernel/generic/pad.h"
#include "kernel/generic/pool.h"
#include "kernel/generic/quantize.h"
#include "kernel/generic/rank.h"
#include "kernel/generic/resize.h"
#include "kernel/generic/response_norm.h"
#include "kernel/generic/scatter.h"
#include "kernel/generic/squash.h"

#endif
