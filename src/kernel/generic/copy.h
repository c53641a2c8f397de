#ifndef NW_KERNEL_GENERIC_COPY_H
#define NW_KERNEL_GENERIC_COPY_H

#include "kernel/geometry.h"

#include <string.h>

/* A transpose walks across cache lines. So few that they are still cached for the next row. */
#define NW_COPY_BLOCK 64

typedef struct {
    int32_t size;   /* Of an element, in bytes. */
    nw_loops loops; /* At least two. */
    nw_strides from, to;
} nw_copy_params;

static inline int nw_repeats_a_byte(const char *bytes, int32_t size) {
    int32_t same = 1;
    while (same < size && bytes[same] == bytes[0])
        same++;
    return same == size;
}

/* A constant size lets the compiler turn each memcpy into one move. */
static inline void nw_copy_line(char *to, ptrdiff_t to_stride, const char *from,
                                ptrdiff_t from_stride, int32_t count, int32_t size) {
    if (to_stride == 1 && from_stride == 1) {
        memcpy(to, from, (size_t)count * (size_t)size);
    } else if (to_stride == 1 && from_stride == 0 && nw_repeats_a_byte(from, size)) {
        memset(to, *from, (size_t)count * (size_t)size);
    } else if (size == 4) {
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(to + i * to_stride * 4, from + i * from_stride * 4, 4);
    } else if (size == 1) {
        for (ptrdiff_t i = 0; i < count; i++)
            to[i * to_stride] = from[i * from_stride];
    } else {
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(to + i * to_stride * size, from + i * from_stride * size, (size_t)size);
    }
}

/* Two rows of words become one, by turns, as in a channel shuffle. Blocks of a fixed size are what
 * compilers turn into vector shuffles. */
static inline void nw_interleave(char *to, const char *first, const char *second, int32_t count) {
    ptrdiff_t done = 0;
    for (; done + 4 <= count; done += 4) {
        uint32_t a[4], b[4];
        memcpy(a, first + 4 * done, sizeof a);
        memcpy(b, second + 4 * done, sizeof b);
        uint32_t low[4] = {a[0], b[0], a[1], b[1]}, high[4] = {a[2], b[2], a[3], b[3]};
        memcpy(to + 8 * done, low, sizeof low);
        memcpy(to + 8 * done + sizeof low, high, sizeof high);
    }
    for (; done < count; done++) {
        memcpy(to + 8 * done, first + 4 * done, 4);
        memcpy(to + 8 * done + 4, second + 4 * done, 4);
    }
}

/* Some rows of the two innermost loops. */
static inline void nw_copy_rows(const nw_copy_params *p, char *to, const char *from, int32_t rows) {
    int32_t last = p->loops.rank - 1;
    int32_t length = p->loops.sizes[last];
    const int32_t *to_strides = &p->to.of[last - 1];
    const int32_t *from_strides = &p->from.of[last - 1];
    if (rows == 2 && p->size == 4 && to_strides[0] == 1 && to_strides[1] == 2 &&
        from_strides[1] == 1) {
        nw_interleave(to, from, from + (ptrdiff_t)from_strides[0] * 4, length);
        return;
    }
    int32_t block = to_strides[1] == 1 && from_strides[1] == 1 ? length : NW_COPY_BLOCK;
    for (ptrdiff_t column = 0; column < length; column += block)
        for (ptrdiff_t row = 0; row < rows; row++)
            nw_copy_line(to + (row * to_strides[0] + column * to_strides[1]) * p->size,
                         to_strides[1],
                         from + (row * from_strides[0] + column * from_strides[1]) * p->size,
                         from_strides[1], nw_min(block, length - (int32_t)column), p->size);
}

/* From any strides to any others. An item is a turn of all the loops but the last. */
static inline int nw_copy(const nw_copy_params *p, const nw_call *call) {
    int32_t last = p->loops.rank - 1;
    int32_t plane = p->loops.sizes[last - 1];
    for (int32_t row = call->begin, rows; row < call->end; row += rows) {
        rows = nw_min(plane - row % plane, call->end - row);
        ptrdiff_t to = nw_offset_at(&p->loops, last, &p->to, row) * p->size;
        ptrdiff_t from = nw_offset_at(&p->loops, last, &p->from, row) * p->size;
        nw_copy_rows(p, (char *)call->out[0] + to, (const char *)call->in[0] + from, rows);
    }
    return NW_DONE;
}

#endif
