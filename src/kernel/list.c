#include "kernel/list.h"

#include "kernel/f32/params.h"
#include "kernel/generic/all.h"
#include "kernel/lean/params.h"

NW_GENERIC_KERNELS(NW_KERNEL_ENTRY)

#define NAME_OF(function) (&#function[sizeof "nw_" - 1])
#define GENERIC(id, function, params)                                                              \
    {NAME_OF(function), #params, sizeof(params), function##_entry},
#define VECTOR(id, function, params) {NAME_OF(function), #params, sizeof(params), NULL},

const nw_kernel_info nw_kernels[NW_KERNEL_COUNT] = {{.name = "if"},
                                                    {.name = "else"},
                                                    {.name = "while"},
                                                    {.name = "end"},
                                                    {.name = "transfer"},
                                                    {.name = "foreign"},
                                                    NW_GENERIC_KERNELS(GENERIC)
                                                        NW_VECTOR_KERNELS(VECTOR)};
