/* The one list of kernels, which drives dispatch and printing. Generated code takes nothing here.
 *
 * X(ID, function, parameter type) */
#ifndef NW_KERNEL_LIST_H
#define NW_KERNEL_LIST_H

#include "kernel/contract.h"

/* For any type on any processor. They fold constants, make up `ref`, and serve the rare ops. */
#define NW_GENERIC_KERNELS(X)                                                                      \
    X(COPY, copy, nw_copy_params)                                                                  \
    X(PAD, pad_tensor, nw_pad_params)                                                              \
    X(GATHER, gather, nw_gather_params)

/* Built once for each vector layer. */
#define NW_VECTOR_KERNELS(X)

#endif
