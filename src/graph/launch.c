#include "graph/launch.h"

#include "kernel/generic/copy.h"

enum { SHORT_LOOP = 8 };

nw_launch nw_launch_new(nw_job *job, nw_kernel_id kernel, const void *params, int work) {
    return (nw_launch){.kernel = kernel,
                       .params = nw_duplicate(job, params, nw_kernels[kernel].params_size),
                       .work = work};
}

static void swap_with_next(int32_t *number) {
    int32_t first = number[0];
    number[0] = number[1];
    number[1] = first;
}

nw_launch nw_launch_copy(nw_job *job, nw_dtype dtype, const nw_layout *from, const nw_layout *to) {
    nw_strides strides[2];
    nw_loops loops = nw_layouts_to_loops(&to->shape, (nw_layout[]){*from, *to}, 2, strides);
    nw_loops_make_plane(&loops, strides, 2);
    int rows = loops.rank - 2;
    /* A short innermost loop, as in a channel shuffle, would be all overhead. */
    if (loops.sizes[rows + 1] < nw_min(SHORT_LOOP, loops.sizes[rows])) {
        swap_with_next(&loops.sizes[rows]);
        swap_with_next(&strides[0].of[rows]);
        swap_with_next(&strides[1].of[rows]);
    }
    nw_copy_params params = {nw_dtypes[dtype].size, loops, strides[0], strides[1]};
    return nw_launch_new(job, NW_KERNEL_COPY, &params, nw_loops_turns(&loops, rows + 1));
}

void nw_launch_run(nw_job *job, const nw_launch *launch, nw_call call, int input_count) {
    if (launch->table.data)
        call.in[input_count] = launch->table.data;
    call.scratch = nw_allocate(job, 1, launch->scratch_bytes);
    call.end = launch->work;
    if (nw_kernels[launch->kernel].generic(launch->params, &call) != NW_DONE)
        nw_fail(job, "a constant index is out of range; check the shapes of the inputs");
}
