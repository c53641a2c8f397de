/* The problem is NP-hard, and the greedy answer is close. Blocks go largest first into the lowest
 * gap that holds them. Those that end above the bound move up in the order, by a pseudo-random
 * amount so that two cannot trade places for ever, and it starts again. */
#include "plan/place.h"

#include "base/list.h"
#include "base/table.h"
#include "plan/crowd.h"

#include <stdint.h>
#include <stdlib.h>

enum { MOST_ROUNDS = 500, MOST_VISITS = 20 * 1000 * 1000 };

typedef struct entry {
    nw_block *block;
    NW_LIST(struct entry *) rivals; /* Those alive at the same time. */
    struct entry *consumed;
    uint64_t priority;
    size_t offset;
    bool placed;
} entry;

/* How far above a block's start another must start. */
static ptrdiff_t reach_of(const entry *lower, const entry *upper) {
    return lower->consumed == upper ? lower->block->lead : (ptrdiff_t)lower->block->size;
}

/* The bytes that a block has in common, at best, with one that it consumes and that is alive. */
static size_t shared_bytes(const entry *consumer, int step) {
    const nw_block *block = consumer->block, *consumed = block->consumed;
    if (!consumer->consumed || consumed->last_step < step)
        return 0;
    size_t above = block->size - (size_t)(block->lead > 0 ? block->lead : 0);
    return above < consumed->size ? above : consumed->size;
}

/* Returns the most bytes that are alive at once, which no placement can beat. */
static size_t find_rivals(nw_job *job, entry *entries, int count) {
    entry **alive = NW_NEW_ARRAY(job, entry *, count);
    int alive_count = 0;
    size_t bound = 0;
    for (entry *born = entries; born < entries + count; born++) {
        int kept = 0;
        size_t bytes = born->block->size - shared_bytes(born, born->block->first_step);
        for (int i = 0; i < alive_count; i++) {
            entry *rival = alive[i];
            if (rival->block->last_step < born->block->first_step)
                continue;
            NW_PUSH(job, born->rivals, rival);
            NW_PUSH(job, rival->rivals, born);
            bytes += rival->block->size - shared_bytes(rival, born->block->first_step);
            alive[kept++] = rival;
        }
        alive[kept] = born;
        alive_count = kept + 1;
        bound = bytes > bound ? bytes : bound;
    }
    return bound;
}

/* Ties fall to the order of the blocks, so that every qsort gives the same plan. */
static int by_priority(const void *left, const void *right) {
    const entry *a = *(entry *const *)left;
    const entry *b = *(entry *const *)right;
    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    return (a > b) - (a < b);
}

static int by_offset(const void *left, const void *right) {
    const entry *a = *(entry *const *)left;
    const entry *b = *(entry *const *)right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static size_t end_of(const entry *placed) { return placed->offset + placed->block->size; }

/* Puts the rivals that are placed first, lowest first, and counts them. */
static int sort_placed_rivals(entry *next) {
    entry **rivals = next->rivals.items;
    int count = 0;
    for (int i = 0; i < next->rivals.count; i++) {
        entry *rival = rivals[i];
        if (rival->placed) {
            rivals[i] = rivals[count];
            rivals[count++] = rival;
        }
    }
    if (count > 1)
        qsort(rivals, (size_t)count, sizeof(entry *), by_offset);
    return count;
}

/* A lead can make a rival that was passed matter again, hence the outer loop. */
static size_t lowest_gap(entry *next) {
    int count = sort_placed_rivals(next);
    ptrdiff_t offset = 0;
    for (ptrdiff_t before = -1; before != offset;) {
        before = offset;
        for (int i = 0; i < count; i++) {
            const entry *rival = next->rivals.items[i];
            ptrdiff_t start = (ptrdiff_t)rival->offset, above = start + reach_of(rival, next);
            if (offset < above && offset + reach_of(next, rival) > start)
                offset = above;
        }
    }
    return (size_t)offset;
}

static size_t place_in_order(entry **order, int count, int64_t *visits) {
    size_t top = 0;
    qsort(order, (size_t)count, sizeof(entry *), by_priority);
    for (int i = 0; i < count; i++)
        order[i]->placed = false;
    for (int i = 0; i < count; i++) {
        order[i]->offset = lowest_gap(order[i]);
        order[i]->placed = true;
        top = end_of(order[i]) > top ? end_of(order[i]) : top;
        *visits += 1 + order[i]->rivals.count;
    }
    return top;
}

/* Places the entries' blocks from `start` on, and returns the bytes that they take. */
static size_t search(nw_job *job, entry *entries, int count, size_t start) {
    entry **order = NW_NEW_ARRAY(job, entry *, count);
    for (int i = 0; i < count; i++)
        order[i] = &entries[i];
    size_t bound = find_rivals(job, entries, count);
    size_t best = SIZE_MAX;
    int64_t visits = 0;
    for (int round = 0; best > bound && round < MOST_ROUNDS && visits < MOST_VISITS; round++) {
        /* A block can be under the one that it consumes only if it is placed first. */
        for (entry *each = entries; each < entries + count; each++)
            if (each->consumed && each->priority <= each->consumed->priority)
                each->priority = each->consumed->priority + 1;
        size_t top = place_in_order(order, count, &visits);
        for (entry *each = entries; each < entries + count; each++) {
            if (top < best)
                each->block->offset = start + each->offset;
            if (end_of(each) > bound) // NOLINTNEXTLINE(*DivideZero): a bound of 0 has no excess.
                each->priority += nw_hash((uint64_t)visits++, "", 0) % bound;
        }
        best = top < best ? top : best;
    }
    return best;
}

size_t nw_place_blocks(nw_job *job, nw_block *blocks, int count) {
    bool *placed = NW_NEW_ARRAY(job, bool, count);
    size_t start = nw_place_crowd(job, blocks, count, placed);
    entry *entries = NW_NEW_ARRAY(job, entry, count), *next = entries;
    entry **entry_of = NW_NEW_ARRAY(job, entry *, count);
    for (int i = 0; i < count; i++) {
        if (placed[i])
            continue;
        *next = (entry){.block = &blocks[i], .priority = blocks[i].size};
        next->consumed = blocks[i].consumed ? entry_of[blocks[i].consumed - blocks] : NULL;
        entry_of[i] = next++;
    }
    return start + search(job, entries, (int)(next - entries), start);
}
