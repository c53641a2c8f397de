/* The one list of kernels, which drives dispatch and printing. Generated code takes nothing from
 * this file. Each entry is X(ID, function, parameter type). */
#ifndef NW_KERNEL_LIST_H
#define NW_KERNEL_LIST_H

#include "kernel/contract.h"

/* For any type on any processor. They fold constants, make up `ref`, and serve the rare cases. */
#define NW_GENERIC_KERNELS(X)                                                                      \
    X(COPY, nw_copy, nw_copy_params)                                                               \
    X(PACK, nw_pack, nw_pack_params)                                                               \
    X(PAD, nw_pad_any, nw_pad_params)                                                              \
    X(GATHER, nw_gather_any, nw_gather_params)                                                     \
    X(SCATTER, nw_scatter_any, nw_scatter_params)                                                  \
    X(MAP, nw_map_any, nw_map_params)                                                              \
    X(CHAIN, nw_chain_any, nw_chain_params)                                                        \
    X(QUANTIZE, nw_quantize_any, nw_linear_params)                                                 \
    X(DEQUANTIZE, nw_dequantize_any, nw_linear_params)                                             \
    X(REDUCE, nw_reduce_any, nw_reduce_params)                                                     \
    X(ACCUMULATE, nw_accumulate_any, nw_reduce_params)                                             \
    X(SOFTMAX, nw_softmax_any, nw_softmax_params)                                                  \
    X(NORM, nw_norm_any, nw_norm_params)                                                           \
    X(RESPONSE_NORM, nw_response_norm_any, nw_response_norm_params)                                \
    X(TOP_K, nw_top_k_any, nw_top_k_params)                                                        \
    X(SUPPRESS, nw_suppress_any, nw_suppress_params)                                               \
    X(FOREST, nw_forest_any, nw_forest_params)                                                     \
    X(RESIZE, nw_resize_any, nw_resize_params)                                                     \
    X(RESIZE_NEAREST, nw_resize_nearest, nw_resize_params)                                         \
    X(FOURIER, nw_fourier_any, nw_fourier_params)                                                  \
    X(BOX_POOL, nw_box_pool_any, nw_box_pool_params)                                               \
    X(CONV, nw_conv_any, nw_conv_params)                                                           \
    X(POOL, nw_pool_any, nw_pool_params)                                                           \
    X(MATMUL, nw_matmul_any, nw_matmul_params)                                                     \
    X(MAP_INTEGER, nw_map_integer, nw_map_params)                                                  \
    X(REDUCE_INTEGER, nw_reduce_integer, nw_reduce_params)                                         \
    X(POOL_INTEGER, nw_pool_integer, nw_pool_params)                                               \
    X(LOOKUP, nw_lookup_any, nw_lookup_params)                                                     \
    X(SQUASH, nw_squash_i16, nw_squash_params)                                                     \
    X(INTEGER_BINARY, nw_integer_binary_any, nw_integer_binary_params)                             \
    X(INTEGER_SUM, nw_integer_sum_any, nw_integer_sum_params)                                      \
    X(INTEGER_SOFTMAX, nw_integer_softmax_any, nw_integer_softmax_params)                          \
    X(INTEGER_CONV, nw_integer_conv_any, nw_integer_conv_params)                                   \
    X(INTEGER_MATMUL, nw_integer_matmul_any, nw_integer_matmul_params)                             \
    X(ATTENTION, nw_attention_any, nw_attention_params)

/* The vector kernels that gain from instructions for sums of integer products. */
#define NW_DOT_KERNELS(X)                                                                          \
    X(GEMM_I8, nw_gemm_i8, nw_gemm_i8_params)                                                      \
    X(DEPTHWISE_I8, nw_depthwise_i8, nw_depthwise_i8_params)

/* Built once for each vector layer. */
#define NW_BASIC_KERNELS(X)                                                                        \
    X(GEMM_F32, nw_gemm_f32, nw_gemm_params)                                                       \
    X(CONV_NARROW_F32, nw_conv_narrow_f32, nw_conv_narrow_params)                                  \
    X(WINOGRAD_F32, nw_winograd_f32, nw_winograd_params)                                           \
    X(DEPTHWISE_F32, nw_depthwise_f32, nw_depthwise_params)                                        \
    X(ATTENTION_F32, nw_attention_f32, nw_attention_f32_params)                                    \
    X(POOL_F32, nw_pool_f32, nw_pool_f32_params)                                                   \
    X(RESIZE_F32, nw_resize_f32, nw_resampling)                                                    \
    X(CHAIN_F32, nw_chain_f32, nw_chain_f32_params)                                                \
    X(REDUCE_F32, nw_reduce_f32, nw_reduce_f32_params)                                             \
    X(SOFTMAX_F32, nw_softmax_f32, nw_softmax_f32_params)                                          \
    X(NORM_F32, nw_norm_f32, nw_norm_f32_params)                                                   \
    X(CONV_LEAN, nw_conv_lean, nw_conv_lean_params)                                                \
    X(DEPTHWISE_LEAN, nw_depthwise_lean, nw_depthwise_lean_params)                                 \
    X(POOL_LEAN, nw_pool_lean, nw_pool_i8_params)                                                  \
    X(SUM_LEAN, nw_sum_lean, nw_sum_i8_params)                                                     \
    X(BINARY_LEAN, nw_binary_lean, nw_binary_lean_params)                                          \
    X(LOOKUP_LEAN, nw_lookup_lean, nw_lookup_lean_params)

/* And for each that has integer vectors too. */
#define NW_VECTOR_KERNELS(X)                                                                       \
    NW_BASIC_KERNELS(X)                                                                            \
    NW_DOT_KERNELS(X)                                                                              \
    X(POOL_I8, nw_pool_i8, nw_pool_i8_params)                                                      \
    X(SUM_I8, nw_sum_i8, nw_sum_i8_params)                                                         \
    X(BINARY_I8, nw_binary_i8, nw_binary_i8_params)                                                \
    X(LOOKUP_I8, nw_lookup_i8, nw_byte_loops)

#define NW_KERNEL_ID(id, function, params) NW_KERNEL_##id,
typedef enum {
    /* The steps that steer a program, and call no function. */
    NW_KERNEL_IF,
    NW_KERNEL_ELSE,
    NW_KERNEL_WHILE,
    NW_KERNEL_END,

    /* A device's back end runs these: a dense copy to or from the host, and a kernel of its own. */
    NW_KERNEL_TRANSFER,
    NW_KERNEL_FOREIGN,
    NW_GENERIC_KERNELS(NW_KERNEL_ID) NW_VECTOR_KERNELS(NW_KERNEL_ID) NW_KERNEL_COUNT
} nw_kernel_id;

typedef int nw_kernel(const void *params, const nw_call *call);

typedef struct {
    const char *name; /* Of its function, without "nw_". */
    const char *params_type;
    size_t params_size;
    nw_kernel *generic; /* NULL for a vector kernel. */
} nw_kernel_info;

extern const nw_kernel_info nw_kernels[NW_KERNEL_COUNT];

/* Defines `function`_entry, of the type nw_kernel. */
#define NW_KERNEL_ENTRY(id, function, params)                                                      \
    static int function##_entry(const void *untyped, const nw_call *call) {                        \
        return function(untyped, call);                                                            \
    }

#endif
