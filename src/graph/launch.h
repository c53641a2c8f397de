/* A kernel with its parameters, lacking only the addresses of its operands. */
#ifndef NW_GRAPH_LAUNCH_H
#define NW_GRAPH_LAUNCH_H

#include "graph/layout.h"
#include "kernel/list.h"

typedef struct {
    nw_kernel_id kernel;
    const void *params;
    int work; /* The count of items. */
    size_t scratch_bytes;
    nw_tensor table; /* Where it has data, a constant that follows the node's own operands. */
} nw_launch;

/* Copies the parameters. */
nw_launch nw_launch_new(nw_job *job, nw_kernel_id kernel, const void *params, int work);

/* Between two layouts of one shape. The kernel takes the address of each one's first element. */
nw_launch nw_launch_copy(nw_job *job, nw_dtype dtype, const nw_layout *from, const nw_layout *to);

/* Runs a portable kernel now. It adds the table, the scratch and the range of work to the call. */
void nw_launch_run(nw_job *job, const nw_launch *launch, nw_call call, int input_count);

#endif
