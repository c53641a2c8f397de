/* The buffers, in the order of their starts, are the leaves of a binary tree. Each node holds the
 * highest end of the live buffers under it, so a search skips those that end too low. */
#include "plan/occupancy.h"

#include <stdlib.h>

struct nw_occupancy {
    const nw_buffer **sorted;
    int *ranks; /* By the id of a buffer. */
    int leaves; /* A power of two. Node n has the children 2n and 2n + 1. */
    uint64_t *ends;
};

/* The device's memory lies far above the host's. */
static uint64_t start_of(const nw_buffer *buffer) {
    return buffer->offset + ((uint64_t)buffer->space << 62);
}

static int by_start(const void *left, const void *right) {
    uint64_t a = start_of(*(const nw_buffer *const *)left);
    uint64_t b = start_of(*(const nw_buffer *const *)right);
    return (a > b) - (a < b);
}

nw_occupancy *nw_occupancy_new(nw_job *job, const nw_program *program) {
    int count = program->buffers.count;
    nw_occupancy *all = NW_NEW(job, nw_occupancy);
    all->sorted = nw_duplicate(job, program->buffers.items, (size_t)count * sizeof(nw_buffer *));
    qsort(all->sorted, (size_t)count, sizeof(nw_buffer *), by_start);
    all->ranks = NW_NEW_ARRAY(job, int, count);
    for (int rank = 0; rank < count; rank++)
        all->ranks[all->sorted[rank]->id] = rank;
    for (all->leaves = 1; all->leaves <= count;)
        all->leaves *= 2;
    all->ends = NW_NEW_ARRAY(job, uint64_t, 2 * (size_t)all->leaves);
    return all;
}

void nw_occupancy_set(nw_occupancy *all, const nw_buffer *buffer, bool is_live) {
    uint64_t *ends = all->ends;
    int node = all->leaves + all->ranks[buffer->id];
    ends[node] = is_live && buffer->size > 0 ? start_of(buffer) + buffer->size : 0;
    for (; node > 1; node /= 2)
        ends[node / 2] = ends[node] > ends[node ^ 1] ? ends[node] : ends[node ^ 1];
}

const nw_buffer *nw_next_overlap(const nw_occupancy *all, const nw_buffer *buffer,
                                 const nw_buffer *previous) {
    uint64_t start = start_of(buffer);
    int node = all->leaves + (previous ? all->ranks[previous->id] + 1 : 0);
    for (; all->ends[node] <= start; node++) {
        while (node % 2 == 1) /* Up to a node that has another to its right. */
            node /= 2;
        if (node == 0)
            return NULL;
    }
    while (node < all->leaves)
        node = 2 * node + (all->ends[2 * (size_t)node] <= start);
    const nw_buffer *found = all->sorted[node - all->leaves];
    return buffer->size > 0 && start_of(found) < start + buffer->size ? found : NULL;
}
