/* A stream runs several steps together, a band of rows at a time. Every stage but the last writes
 * into a window, which holds only the rows that later stages still need. */
#ifndef NW_KERNEL_DRIVE_STREAM_H
#define NW_KERNEL_DRIVE_STREAM_H

#include "kernel/geometry.h"

#include <string.h>

#define NW_MAX_STAGES 16

/* A step whose items are the rows of its output. Row r reads `reach` rows of its first operand from
 * r * stride - pad on, and row r of the others. */
typedef struct {
    int32_t height, row_length, element_size;
    int32_t stride, pad, reach;
    int32_t window, window_share;  /* In bytes: its place in the arena, and that of each part. */
    int8_t sources[NW_MAX_INPUTS]; /* One more than the stage that writes the operand, or zero. */
} nw_stage;

/* The window holds the rows from `held` up to `end`, of which this turn makes those from `begin`.
 */
typedef struct {
    int32_t held, begin, end, limit;
} nw_progress;

typedef struct {
    const nw_stage *stages;
    int32_t count, band;
    unsigned char *arena; /* NULL in a rehearsal, which moves nothing. */
    int32_t part;
    nw_range items; /* The rows of the last stage, over all images, that are not yet begun. */
    int32_t image, goal;
    nw_progress of[NW_MAX_STAGES];
} nw_stream;

/* The rows of an operand, padding included, under some of a stage's. */
static inline nw_range nw_rows_read(const nw_stage *stage, int operand, nw_range rows) {
    if (operand > 0)
        return rows;
    return (nw_range){rows.begin * stage->stride - stage->pad,
                      (rows.end - 1) * stage->stride - stage->pad + stage->reach};
}

/* What each stage must make, directly or not, for these rows of the last. */
static inline void nw_stream_demand(const nw_stream *s, nw_range last, nw_range *rows) {
    for (int32_t i = 0; i < s->count - 1; i++)
        rows[i] = (nw_range){INT32_MAX, INT32_MIN};
    rows[s->count - 1] = last;
    for (int32_t i = s->count - 1; i > 0; i--) {
        for (int operand = 0; operand < NW_MAX_INPUTS; operand++) {
            int source = s->stages[i].sources[operand] - 1;
            if (source < 0)
                continue;
            nw_range read = nw_rows_read(&s->stages[i], operand, rows[i]);
            rows[source].begin = nw_min(rows[source].begin, read.begin);
            rows[source].end = nw_max(rows[source].end, read.end);
        }
    }
}

/* The goal starts above the first row, so that the windows fill as they later slide: a band a turn.
 */
static inline void nw_stream_begin_image(nw_stream *s, nw_range *rows) {
    int32_t height = s->stages[s->count - 1].height;
    int32_t first = s->items.begin % height;
    int32_t count = nw_min(height - first, s->items.end - s->items.begin);
    s->image = s->items.begin / height;
    s->items.begin += count;
    nw_stream_demand(s, (nw_range){first, first + count}, rows);
    for (int32_t i = 0; i < s->count; i++) {
        int32_t top = nw_min(nw_max(rows[i].begin, 0), s->stages[i].height);
        int32_t limit = nw_max(nw_min(rows[i].end, s->stages[i].height), top);
        s->of[i] = (nw_progress){top, top, top, limit};
    }
    int is_late = 1;
    for (s->goal = first + s->band; is_late;) {
        s->goal -= s->band;
        nw_stream_demand(s, (nw_range){0, s->goal}, rows);
        is_late = 0;
        for (int32_t i = 0; i < s->count; i++)
            is_late |= rows[i].end > s->of[i].end;
    }
}

/* Drops the rows that every reader has passed. */
static inline void nw_slide_window(nw_stream *s, int32_t index) {
    const nw_stage *stage = &s->stages[index];
    nw_progress *rows = &s->of[index];
    int32_t first = rows->begin;
    for (int32_t i = index + 1; i < s->count; i++) {
        nw_range made = {s->of[i].begin, s->of[i].end};
        for (int operand = 0; operand < NW_MAX_INPUTS; operand++)
            if (s->stages[i].sources[operand] == index + 1)
                first = nw_min(first, nw_rows_read(&s->stages[i], operand, made).begin);
    }
    if (first <= rows->held)
        return;
    if (s->arena && first < rows->begin) {
        size_t row_bytes = (size_t)stage->row_length * (size_t)stage->element_size;
        unsigned char *window = s->arena + stage->window + (ptrdiff_t)s->part * stage->window_share;
        memmove(window, window + (size_t)(first - rows->held) * row_bytes,
                (size_t)(rows->begin - first) * row_bytes);
    }
    rows->held = first;
}

/* Prepares the next turn, in which every stage runs once, in order. Zero if there is none. */
static inline int nw_stream_turn(nw_stream *s) {
    nw_range rows[NW_MAX_STAGES];
    const nw_progress *last = &s->of[s->count - 1];
    if (last->end == last->limit) {
        if (s->items.begin >= s->items.end)
            return 0;
        nw_stream_begin_image(s, rows);
    }
    nw_stream_demand(s, (nw_range){s->goal, s->goal + s->band}, rows);
    s->goal += s->band;
    for (int32_t i = 0; i < s->count; i++) {
        s->of[i].begin = s->of[i].end;
        s->of[i].end = nw_max(nw_min(rows[i].end, s->of[i].limit), s->of[i].begin);
    }
    for (int32_t i = 0; i < s->count - 1; i++)
        nw_slide_window(s, i);
    return 1;
}

static inline int32_t nw_stream_skipped(const nw_stream *s, int32_t index) {
    const nw_stage *stage = &s->stages[index];
    return (s->image * stage->height + s->of[index].held) * stage->row_length;
}

/* Gives a stage's call its work for this turn, and says where its windows lie. */
static inline void nw_stream_aim(const nw_stream *s, int32_t index, nw_call *call) {
    const nw_stage *stage = &s->stages[index];
    call->begin = s->image * stage->height + s->of[index].begin;
    call->end = s->image * stage->height + s->of[index].end;
    call->out_skipped = index < s->count - 1 ? nw_stream_skipped(s, index) : 0;
    for (int operand = 0; operand < NW_MAX_INPUTS; operand++)
        if (stage->sources[operand])
            call->skipped[operand] = nw_stream_skipped(s, stage->sources[operand] - 1);
}

#endif
