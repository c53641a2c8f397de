#include "trials.h"

#include "execute.h"
#include "graph/print.h"
#include "kernel/generic/element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 2e-5;

/* A tensor of bytes is at times only the ends of their range, which is where products saturate. */
static const void *random_elements(nw_job *job, const nw_type *type) {
    void *elements = nw_allocate(job, 1, nw_type_bytes(type));
    if (type->dtype == NW_F32) {
        for (int i = 0, count = nw_shape_count(&type->shape); i < count; i++)
            ((float *)elements)[i] = random_float(-1, 1);
        return elements;
    }
    bool extreme = one_in(4);
    int flip = type->dtype == NW_I8 ? 128 : 0;
    for (size_t i = 0, size = nw_type_bytes(type); i < size; i++)
        ((uint8_t *)elements)[i] =
            (uint8_t)(extreme ? 255 * random_int(0, 1) ^ flip : random_int(0, 255));
    return elements;
}

nw_value *random_constant(nw_graph *graph, nw_dtype dtype, nw_shape shape) {
    nw_type type = {dtype, shape};
    return nw_constant(graph, type, random_elements(graph->job, &type));
}

static nw_value *new_input(nw_graph *graph, nw_dtype dtype, nw_shape shape) {
    return nw_graph_add_input(graph, "x", (nw_type){dtype, shape});
}

static void swap_random_axes(int *perm, int rank) {
    int a = random_int(0, rank - 1);
    int b = random_int(0, rank - 1);
    for (int axis = 0; axis < rank; axis++)
        perm[axis] = axis == a ? b : axis == b ? a : axis;
}

nw_value *random_operand(nw_graph *graph, nw_dtype dtype, nw_shape shape) {
    if (one_in(2))
        return new_input(graph, dtype, shape);
    nw_shape source = shape;
    if (one_in(3)) {
        int perm[NW_MAX_RANK];
        swap_random_axes(perm, shape.rank);
        for (int axis = 0; axis < shape.rank; axis++)
            source.dims[axis] = shape.dims[perm[axis]];
        return nw_transpose(graph, new_input(graph, dtype, source), perm);
    }
    int axis = one_in(2) ? shape.rank - 1 : random_int(0, shape.rank - 1);
    int count = shape.dims[axis];
    source.dims[axis] += 3;
    nw_slice_attrs slice = {axis, 1, count, 1};
    if (one_in(4))
        slice = (nw_slice_attrs){axis, count, count, -1};
    return nw_slice(graph, new_input(graph, dtype, source), slice);
}

/* The result as it is, transposed, or ahead of a neighbour that an overrun would spoil. */
static nw_value *placed(nw_graph *graph, nw_value *result) {
    nw_shape shape = result->type.shape;
    int perm[NW_MAX_RANK];
    swap_random_axes(perm, shape.rank);
    if (one_in(2))
        return one_in(2) ? result : nw_transpose(graph, result, perm);
    int axis = one_in(2) ? shape.rank - 1 : random_int(0, shape.rank - 1);
    shape.dims[axis] = random_int(1, 3);
    graph->cursor = graph->first;
    nw_value *neighbour = nw_unary(graph, NW_FN_ABS, new_input(graph, result->type.dtype, shape));
    graph->cursor = NULL;
    return nw_concat(graph, (nw_value *[]){result, neighbour}, 2, axis);
}

int random_length(int most) { return random_int(1, one_in(2) ? nw_min(most, 9) : most); }

nw_window random_window(nw_shape *input, int most_taps, int most_pixels) {
    nw_window window = {0};
    int rank = one_in(4) ? 1 : 2;
    bool plain = one_in(2);
    *input = NW_SHAPE(one_in(4) ? 2 : 1);
    for (int i = 0; i < rank; i++) {
        nw_window_axis *axis = &window.axis[i];
        axis->taps = one_in(2) ? random_int(1, most_taps) : nw_min(3, most_taps);
        axis->stride = one_in(2) ? 1 : random_int(1, 3);
        axis->dilation = plain ? 1 : random_int(1, 3);
        axis->pad_begin = one_in(3) ? 0 : random_int(0, axis->taps);
        axis->pad_end = one_in(3) ? 0 : random_int(0, axis->taps);
        int reach = (axis->taps - 1) * axis->dilation + 1;
        input->dims[input->rank++] = nw_max(reach - axis->pad_begin - axis->pad_end, 1) +
                                     random_int(0, i == rank - 1 ? most_pixels : most_pixels / 4);
    }
    return window;
}

nw_shape random_shape(int rank, int most) {
    nw_shape shape = {rank, {0}};
    int longest = random_int(0, nw_max(rank - 1, 0));
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = random_length(axis == longest ? most : 5);
    return shape;
}

nw_shape broadcasting_to(nw_shape shape) {
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = one_in(3) ? 1 : shape.dims[axis];
    return shape;
}

/* Integers must be equal. */
static int first_mismatch(const nw_type *type, const void *got, const void *want, bool has_nans) {
    int count = nw_shape_count(&type->shape);
    double largest = 1;
    for (int i = 0; i < count; i++)
        if (isfinite(nw_load_real(type->dtype, want, i)))
            largest = fmax(largest, fabs(nw_load_real(type->dtype, want, i)));
    double allowed = type->dtype == NW_F32 ? TOLERANCE * largest : 0;
    for (int i = 0; i < count; i++) {
        double a = nw_load_real(type->dtype, got, i), b = nw_load_real(type->dtype, want, i);
        if (a != b && !(fabs(a - b) <= allowed) && !(has_nans && isnan(a) && isnan(b)))
            return i;
    }
    return -1;
}

void expect_close(const nw_graph *graph, const void *got, const void *want, bool has_nans,
                  const char *where) {
    const nw_type *type = &graph->outputs.items[0].value->type;
    int at = first_mismatch(type, got, want, has_nans);
    if (at < 0)
        return;
    nw_text text = nw_text_new(graph->job);
    nw_graph_print(&text, graph);
    nw_fail(graph->job, "%s: element %d is %g, not %g\n%s", where, at,
            nw_load_real(type->dtype, got, at), nw_load_real(type->dtype, want, at), text.chars);
}

nw_graph *trial_graph(nw_job *job, nw_value *(*build)(nw_graph *graph)) {
    nw_graph *graph = nw_graph_new(job);
    nw_graph_add_output(graph, "y", placed(graph, build(graph)));
    return graph;
}

const void **random_inputs(const nw_graph *graph) {
    const void **inputs = NW_NEW_ARRAY(graph->job, const void *, graph->inputs.count);
    for (int i = 0; i < graph->inputs.count; i++)
        inputs[i] = random_elements(graph->job, &graph->inputs.items[i].value->type);
    return inputs;
}

static void run_trial(nw_job *job, void *argument) {
    trials *t = argument;
    nw_graph *graph = trial_graph(job, t->build);
    const nw_value *output = graph->outputs.items[0].value;
    const void **inputs = random_inputs(graph);
    const nw_target *target = next_runnable_target(NULL);
    const void *want = execute(job, program_for(graph, target, &nw_backend_ref), inputs, true);
    for (; target; target = next_runnable_target(target)) {
        const nw_program *program = program_for(graph, target, &nw_backend_cpu);
        NW_FOR_EACH (step, program->steps)
            t->kernels_seen |= UINT64_C(1) << step->kernel;
        const void *got = execute(job, program, inputs, true);
        expect_close(graph, got, want, false,
                     nw_format(job, "seed %d on %s", t->seed, nw_isas[tested_isa(target)].name));
        /* Neither the split of the work nor the sharing of memory may change a bit. */
        assert_memory_equal(run_in_arena(job, program, inputs), got, nw_type_bytes(&output->type));
    }
}

int scaled_count(int count) {
    const char *percent = getenv("NNWELD_TRIALS_PERCENT");
    return (int)((count * (percent ? strtol(percent, NULL, 10) : 100) + 99) / 100);
}

void run_trials(void **state) {
    trials *t = *state;
    for (t->seed = 0; t->seed < scaled_count(t->count); t->seed++) {
        seed_random((uint64_t)t->seed);
        expect_success(run_trial, t);
    }
    assert_int_equal(t->kernels_seen & t->kernels_wanted, t->kernels_wanted);
}
