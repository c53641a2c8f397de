/* Picking the best: the top k of a lane, and boxes that do not overlap better ones. */
#ifndef NW_KERNEL_GENERIC_RANK_H
#define NW_KERNEL_GENERIC_RANK_H

#include "kernel/generic/element.h"
#include "kernel/generic/lanes.h"

#include <string.h>

/* Of a float's bits, extended by their sign. Both zeros are equal, and NaN is above all. */
static inline int64_t nw_real_key(int64_t bits, int width, int fraction_bits) {
    int64_t largest = INT64_MAX >> (64 - width), magnitude = bits & largest;
    if (magnitude > largest >> fraction_bits << fraction_bits)
        return largest;
    return bits < 0 ? -magnitude : magnitude;
}

/* An integer that sorts as the element does. */
static inline int64_t nw_sort_key(nw_dtype dtype, const void *base, ptrdiff_t at) {
    switch (dtype) {
    case NW_F32: {
        int32_t bits;
        memcpy(&bits, (const char *)base + at * 4, sizeof bits);
        return nw_real_key(bits, 32, 23);
    }
    case NW_F64: {
        int64_t bits;
        memcpy(&bits, (const char *)base + at * 8, sizeof bits);
        return nw_real_key(bits, 64, 52);
    }
    case NW_F16: return nw_real_key(((const int16_t *)base)[at], 16, 10);
    case NW_BF16: return nw_real_key(((const int16_t *)base)[at], 16, 7);
    case NW_U64: return ((const int64_t *)base)[at] ^ INT64_MIN;
    default: return nw_load_integer(dtype, base, at);
    }
}

/* Positions in a lane of elements. Equal elements rank by position, so the order is total. */
typedef struct {
    nw_dtype dtype;
    const void *elements;
    ptrdiff_t start, stride; /* The positions lie as far apart as the elements. */
    int ascending, best_on_top;
    int32_t *positions;
    int32_t count;
} nw_heap;

static inline int nw_heap_is_above(const nw_heap *heap, int32_t a, int32_t b) {
    int64_t key_a = nw_sort_key(heap->dtype, heap->elements, heap->start + a * heap->stride);
    int64_t key_b = nw_sort_key(heap->dtype, heap->elements, heap->start + b * heap->stride);
    int better = key_a == key_b ? a < b : (key_a < key_b) == heap->ascending;
    return better == heap->best_on_top;
}

/* Puts a position in the slot, or as far below it as it belongs. */
static inline void nw_heap_sink(const nw_heap *heap, int32_t slot, int32_t position) {
    int32_t *slots = heap->positions;
    ptrdiff_t stride = heap->stride;
    while (slot < heap->count / 2) {
        int32_t child = 2 * slot + 1;
        if (child + 1 < heap->count &&
            nw_heap_is_above(heap, slots[(child + 1) * stride], slots[child * stride]))
            child++;
        if (!nw_heap_is_above(heap, slots[child * stride], position))
            break;
        slots[slot * stride] = slots[child * stride];
        slot = child;
    }
    slots[slot * stride] = position;
}

static inline void nw_heap_arrange(const nw_heap *heap) {
    for (int32_t slot = heap->count / 2 - 1; slot >= 0; slot--)
        nw_heap_sink(heap, slot, heap->positions[slot * heap->stride]);
}

/* Takes the top, which moves to the slot that the heap gives up. */
static inline int32_t nw_heap_pop(nw_heap *heap) {
    int32_t top = heap->positions[0];
    int32_t *last = heap->positions + --heap->count * heap->stride;
    nw_heap_sink(heap, 0, *last);
    *last = top;
    return top;
}

typedef struct {
    nw_dtype dtype;
    int32_t ascending;
    nw_lanes from, to; /* Neither is empty. */
} nw_top_k_params;

/* An item is a lane. Its output is a heap of the best so far, until that is sorted in place. */
static inline int nw_top_k_any(const nw_top_k_params *p, const nw_call *call) {
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        nw_heap heap = {.dtype = p->dtype,
                        .elements = call->in[0],
                        .start = nw_lane_start(&p->from, lane),
                        .stride = p->from.inner,
                        .ascending = p->ascending,
                        .positions = (int32_t *)call->out[0] + nw_lane_start(&p->to, lane),
                        .count = p->to.length};
        for (int32_t i = 0; i < heap.count; i++)
            heap.positions[i * heap.stride] = i;
        nw_heap_arrange(&heap);
        for (int32_t i = heap.count; i < p->from.length; i++)
            if (nw_heap_is_above(&heap, heap.positions[0], i))
                nw_heap_sink(&heap, 0, i);
        while (heap.count > 1)
            nw_heap_pop(&heap);
    }
    return NW_DONE;
}

static inline float nw_shared_length(const float *a, const float *b) {
    return (a[2] < b[2] ? a[2] : b[2]) - (a[0] > b[0] ? a[0] : b[0]);
}

/* Intersection over union. */
static inline float nw_overlap(const float *a, const float *b) {
    float width = nw_shared_length(a, b), height = nw_shared_length(a + 1, b + 1);
    if (!(width > 0 && height > 0))
        return 0;
    float area_a = (a[2] - a[0]) * (a[3] - a[1]), area_b = (b[2] - b[0]) * (b[3] - b[1]);
    float shared = width * height;
    return shared / (area_a + area_b - shared);
}

typedef struct {
    int32_t boxes, lanes_per_box_set;
    int32_t candidates, capacity;
    float least_score, decay;
} nw_suppress_params;

/* An item is a class of an image. The scratch holds an int32_t for each box: a heap, so that only
 * as many are sorted as are looked at. */
static inline int nw_suppress_any(const nw_suppress_params *p, const nw_call *call) {
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        const float *boxes =
            (const float *)call->in[0] + (ptrdiff_t)(lane / p->lanes_per_box_set) * p->boxes * 4;
        const float *scores = (const float *)call->in[1] + (ptrdiff_t)lane * p->boxes;
        int32_t *kept = (int32_t *)call->out[0] + (ptrdiff_t)lane * p->capacity;
        nw_heap heap = {.dtype = NW_F32,
                        .elements = scores,
                        .stride = 1,
                        .best_on_top = 1,
                        .positions = call->scratch};
        for (int32_t i = 0; i < p->boxes; i++)
            if (scores[i] >= p->least_score)
                heap.positions[heap.count++] = i;
        nw_heap_arrange(&heap);

        int32_t count = 0;
        float limit = *(const float *)call->in[2];
        for (int32_t left = nw_min(heap.count, p->candidates); left > 0 && count < p->capacity;
             left--) {
            int32_t box = nw_heap_pop(&heap), rival = 0;
            while (rival < count && !(nw_overlap(boxes + (ptrdiff_t)box * 4,
                                                 boxes + (ptrdiff_t)kept[rival] * 4) > limit))
                rival++;
            if (rival < count)
                continue;
            kept[count++] = box;
            limit *= limit > 0.5F ? p->decay : 1;
        }
        while (count < p->capacity)
            kept[count++] = -1;
    }
    return NW_DONE;
}

#endif
