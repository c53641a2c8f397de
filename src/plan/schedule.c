#include "plan/schedule.h"

#include "kernel/drive/stream.h"
#include "plan/cost.h"
#include "plan/streams.h"

/* As plan/cost.h counts. */
enum {
    SPILL_COST = 2,  /* Of a byte that leaves the cache and comes back. */
    TURN_COST = 4000 /* Of one call in a stream. */
};

/* A band has at least so many pixels, to fill the tiles of a product. */
enum { BAND_PIXELS = 96 };

static nw_step_group group_of(const nw_program *program, int first, int count) {
    const nw_shape *shape = &program->steps.items[first + count - 1].output.layout.shape;
    return (nw_step_group){first, count,
                           count > 1 ? nw_divide_up(BAND_PIXELS, shape->dims[NW_X_AXIS]) : 0,
                           .parts = nw_parts_for(program, first, count)};
}

/* What a stream saves by keeping its tensors in the cache, less what it costs in turns and in the
 * rows that neighbouring parts both make. Zero unless that is a gain, and the stream fits the
 * cache. */
static double gain_of(const nw_stream_survey *survey, nw_step_group group) {
    const nw_step *steps = &survey->program->steps.items[group.first];
    size_t cache = (size_t)survey->program->target->cache_bytes;
    size_t held = 0, windows[NW_MAX_STAGES];
    double turns = (double)steps[group.count - 1].work / group.band;
    double gain = 0;
    int halo = 0;
    for (int i = group.count - 1; i >= 0; i--) {
        const nw_step *step = &steps[i];
        size_t bytes = i < group.count - 1 ? step->output.buffer->size : 0;
        held += nw_constant_bytes(step);
        gain += (bytes / (size_t)group.parts > cache / 2 ? SPILL_COST * (double)bytes : 0) -
                TURN_COST * turns - nw_step_cost(step) * halo * (group.parts - 1) / step->work;
        halo = nw_max(
            (halo - 1) * step->rows.stride + (step->rows.taps - 1) * step->rows.dilation + 1, 0);
    }
    return gain > 0 && held + nw_measure_windows(survey, group, windows) <= cache * 3 / 4 ? gain
                                                                                          : 0;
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
    for (int first = 0; first < count; first += best[first].count)
        nw_join_group(&survey, best[first]);
}
