#include "backend/opencl/launch.h"

#include "base/text.h"

const nw_cl_kernel nw_cl_kernels[NW_CL_KERNEL_COUNT] = {
    [NW_CL_CHAIN] = {"chain", sizeof(nw_cl_chain_params), NW_MAX_INPUTS, NW_CL_VECTORS, false},
    [NW_CL_MAP] = {"map", sizeof(nw_cl_chain_params), 3, NW_CL_VECTORS, false},
    [NW_CL_PACK] = {"pack", sizeof(nw_cl_pack_params), 1, NW_CL_VECTORS, false},
    [NW_CL_PRODUCT] = {"product", sizeof(nw_cl_product_params), 5, NW_CL_TILES, false},
    [NW_CL_DEPTHWISE] = {"depthwise", sizeof(nw_cl_depthwise_params), 4, NW_CL_STRIPS, false},
    [NW_CL_POOL] = {"pool", sizeof(nw_cl_pool_params), 1, NW_CL_VECTORS, false},
    [NW_CL_REDUCE] = {"reduce", sizeof(nw_cl_lanes_params), 1, NW_CL_TEAMS, false},
    [NW_CL_SOFTMAX] = {"softmax", sizeof(nw_cl_lanes_params), 1, NW_CL_TEAMS, false},
    [NW_CL_NORM] = {"norm", sizeof(nw_cl_lanes_params), 3, NW_CL_TEAMS, false},
    [NW_CL_RESIZE] = {"resize", sizeof(nw_cl_resize_params), 2, NW_CL_VECTORS, false},
    [NW_CL_PAD] = {"pad", sizeof(nw_cl_pad_params), 2, NW_CL_VECTORS, false},
    [NW_CL_GATHER] = {"gather", sizeof(nw_cl_gather_params), 2, NW_CL_VECTORS, true},
};

const void *nw_cl_copy_launch(nw_job *job, const void *launch) {
    nw_cl_launch *copy = nw_duplicate(job, launch, sizeof *copy);
    copy->params = nw_duplicate(job, copy->params, nw_cl_kernels[copy->kernel].params_size);
    return copy;
}

nw_step *nw_cl_add_step(nw_lowering *lowering, nw_cl_kernel_id kernel, const void *params,
                        const nw_operands *operands) {
    nw_job *job = lowering->job;
    const void *launch = nw_cl_copy_launch(job, &(nw_cl_launch){kernel, params});
    nw_step *step =
        nw_add_step(lowering, &(nw_launch){NW_KERNEL_FOREIGN, launch, .work = 1}, operands);
    step->name = nw_format(job, "%s_cl", nw_cl_kernels[kernel].name);
    return step;
}
