/* Every float vector kernel against the reference. */
#include "support/operations.h"
#include "support/trials.h"

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIALS(random_direct_conv, 300, KERNEL(GEMM_F32) | KERNEL(CONV_NARROW_F32) | KERNEL(PACK)),
        TRIALS(random_pointwise_conv, 100, KERNEL(GEMM_F32)),
        TRIALS(random_deep_conv, 20, KERNEL(GEMM_F32)),
        TRIALS(random_tiled_conv, 30, KERNEL(WINOGRAD_F32)),
        TRIALS(random_depthwise_conv, 300, KERNEL(DEPTHWISE_F32)),
        TRIALS(random_transposed_conv, 200, KERNEL(GEMM_F32) | KERNEL(DEPTHWISE_F32)),
        TRIALS(random_pool, 200, KERNEL(POOL_F32)),
        TRIALS(random_matmul, 300, KERNEL(GEMM_F32)),
        TRIALS(random_tall_matmul, 10, KERNEL(GEMM_F32)),
        TRIALS(random_attention, 100, KERNEL(ATTENTION_F32)),
        TRIALS(random_along_axes, 400, KERNEL(REDUCE_F32) | KERNEL(SOFTMAX_F32) | KERNEL(NORM_F32)),
        TRIALS(random_resize, 100, KERNEL(RESIZE_F32)),
        TRIALS(random_chain, 400, KERNEL(CHAIN_F32)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
