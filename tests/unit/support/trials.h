/* Random graphs of one kernel, run on every instruction set and compared with the reference. */
#ifndef NW_TESTS_TRIALS_H
#define NW_TESTS_TRIALS_H

#include "graph/ops.h"
#include "kernel/list.h"
#include "unit.h"

typedef struct {
    nw_value *(*build)(nw_graph *graph);
    int count;
    int seed;
    uint64_t kernels_seen;
    uint64_t kernels_wanted;
} trials;

#define KERNEL(id) (UINT64_C(1) << NW_KERNEL_##id)
#define TRIALS(build, count, kernels)                                                              \
    {                                                                                              \
#build, run_trials, NULL, NULL, &(trials) { build, count, .kernels_wanted = (kernels) }    \
    }

/* NNWELD_TRIALS_PERCENT scales the count: down under an emulator, up for a hunt. */
int scaled_count(int count);

void run_trials(void **state);

/* Its one output is what is built: as it is, transposed, or in a concat. */
nw_graph *trial_graph(nw_job *job, nw_value *(*build)(nw_graph *graph));

const void **random_inputs(const nw_graph *graph);

/* For the graph's first output. Unless it `has_nans`, a NaN is wrong even where both have it. */
void expect_close(const nw_graph *graph, const void *got, const void *want, bool has_nans,
                  const char *where);

/* An input as it is, or a slice or a transpose of one. */
nw_value *random_operand(nw_graph *graph, nw_dtype dtype, nw_shape shape);

nw_value *random_constant(nw_graph *graph, nw_dtype dtype, nw_shape shape);

/* As often short as not. */
int random_length(int most);

nw_shape random_shape(int rank, int most);

/* The same, with some axes of size one. */
nw_shape broadcasting_to(nw_shape shape);

/* Also gives the shape of an input that the window fits, but for its channels. */
nw_window random_window(nw_shape *input, int most_taps, int most_pixels);

#endif
