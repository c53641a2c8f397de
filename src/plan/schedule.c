#include "plan/schedule.h"

#include "kernel/drive/stream.h"
#include "plan/streams.h"

/* Costs count multiply-adds of a vector kernel. */
enum {
    BYTE_COST = 2,         /* Of a byte that a step reads or writes. */
    SPILL_COST = 2,        /* More, for a byte that leaves the cache and comes back. */
    SCALAR_FACTOR = 8,     /* For a kernel without vectors. */
    TURN_COST = 4000,      /* Of one call in a stream. */
    LEAST_PART = 50 * 1000 /* Less would take longer to hand to a thread than to do. */
};

/* A band has at least so many pixels, to fill the tiles of a product. */
enum { BAND_PIXELS = 96 };

static size_t bytes_of(const nw_view *view) {
    nw_type type = nw_view_type(view);
    size_t bytes = view->buffer ? nw_type_bytes(&type) : 0;
    return view->buffer && view->buffer->size < bytes ? view->buffer->size : bytes;
}

static double cost_of(const nw_step *step) {
    size_t bytes = bytes_of(&step->output);
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        if (step->kernel != NW_KERNEL_GATHER)
            bytes += bytes_of(&step->inputs[i]);
    bool is_scalar = nw_kernels[step->kernel].generic && step->kernel != NW_KERNEL_COPY;
    return ((double)step->macs / (double)step->turns + BYTE_COST * (double)bytes) *
           (is_scalar ? SCALAR_FACTOR : 1);
}

static nw_step_group group_of(const nw_program *program, int first, int count) {
    const nw_step *last = &program->steps.items[first + count - 1];
    double cost = 0;
    for (const nw_step *step = last - (count - 1); step <= last; step++)
        cost += cost_of(step);
    int parts = nw_min(program->threads, last->work);
    if (cost < (double)parts * LEAST_PART)
        parts = (int)(cost / LEAST_PART);
    int band = count > 1 ? nw_divide_up(BAND_PIXELS, last->output.layout.shape.dims[2]) : 0;
    return (nw_step_group){first, count, band, nw_max(parts, 1)};
}

static size_t constant_bytes(const nw_step *step) {
    size_t bytes = 0;
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        if (step->inputs[i].buffer && step->inputs[i].buffer->kind == NW_BUFFER_CONSTANT)
            bytes += step->inputs[i].buffer->size;
    return bytes;
}

/* What a stream saves by keeping its tensors in the cache, less what it costs in turns and in the
 * rows that neighbouring parts both make. */
static double gain_of(const nw_stream_survey *survey, nw_step_group group) {
    const nw_step *steps = &survey->program->steps.items[group.first];
    size_t cache = (size_t)survey->program->target->cache_bytes;
    size_t windows[NW_MAX_STAGES];
    size_t held = nw_measure_windows(survey, group, windows);
    double turns = (double)steps[group.count - 1].work / group.band;
    double gain = 0;
    int halo = 0;
    for (int i = group.count - 1; i >= 0; i--) {
        const nw_step *step = &steps[i];
        size_t bytes = i < group.count - 1 ? bytes_of(&step->output) : 0;
        held += constant_bytes(step);
        gain += (bytes / (size_t)group.parts > cache / 2 ? SPILL_COST * (double)bytes : 0) -
                TURN_COST * turns - cost_of(step) * halo * (group.parts - 1) / step->work;
        halo = nw_max(
            (halo - 1) * step->rows.stride + (step->rows.taps - 1) * step->rows.dilation + 1, 0);
    }
    return held <= cache * 3 / 4 ? gain : 0;
}

/* Each thread has scratch and windows of its own, on cache lines of their own. */
static void multiply_by_parts(const nw_program *program, nw_buffer *buffer, int parts) {
    if (!buffer || parts == 1)
        return;
    buffer->share = nw_aligned(program, buffer->size);
    buffer->size = buffer->share * (size_t)parts;
}

void nw_schedule(nw_job *job, nw_program *program) {
    nw_stream_survey survey = nw_survey_streams(job, program);
    int count = program->steps.count;
    /* From the last step back: the best group to start at each, and the gain from there on. */
    nw_step_group *best = NW_NEW_ARRAY(job, nw_step_group, count);
    double *gains = NW_NEW_ARRAY(job, double, count + 1);
    for (int first = count - 1; first >= 0; first--) {
        best[first] = group_of(program, first, 1);
        gains[first] = gains[first + 1];
        for (int length = 2; length <= NW_MAX_STAGES; length++) {
            if (!nw_can_stream(&survey, first, length))
                continue;
            nw_step_group group = group_of(program, first, length);
            double gain = gain_of(&survey, group);
            if (gain > 0 && gain + gains[first + length] > gains[first]) {
                best[first] = group;
                gains[first] = gain + gains[first + length];
            }
        }
    }
    for (int first = 0; first < count; first += best[first].count) {
        program->steps.items[first].group = best[first];
        if (best[first].band > 0)
            nw_join_stream(&survey, best[first]);
    }
    NW_FOR_EACH (step, program->steps) {
        multiply_by_parts(program, step->scratch.buffer, step->group.parts);
        if (step->output.buffer && step->output.buffer->kind == NW_BUFFER_WINDOW)
            multiply_by_parts(program, step->output.buffer, step->group.parts);
    }
}
