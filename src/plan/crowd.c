#include "plan/crowd.h"

#include "base/list.h"
#include "base/table.h"

#include <stdlib.h>

/* So many blocks may be alive at once in any plan, and more while the pairs stay few. */
enum { ALWAYS_ALIVE = 32, MOST_PAIRS = 1 << 21 };

static void flag_smallest(nw_job *job, const nw_block *blocks, int count, bool *flags) {
    int most_alive = ALWAYS_ALIVE + MOST_PAIRS / (count + 1), alive_count = 0;
    int *alive = NW_NEW_ARRAY(job, int, count);
    for (int born = 0; born < count; born++) {
        int kept = 0, smallest = born;
        for (int i = 0; i < alive_count; i++) {
            if (flags[alive[i]] || blocks[alive[i]].last_step < blocks[born].first_step)
                continue;
            smallest = blocks[alive[i]].size < blocks[smallest].size ? alive[i] : smallest;
            alive[kept++] = alive[i];
        }
        flags[smallest] = kept >= most_alive;
        alive[kept] = born;
        alive_count = kept + 1;
    }
}

typedef struct tenant {
    nw_block *block;
    struct tenant *next; /* Of its size, among the dead whose room is free. */
} tenant;

static int by_death(const void *left, const void *right) {
    const nw_block *a = ((const tenant *)left)->block, *b = ((const tenant *)right)->block;
    return a->last_step != b->last_step ? a->last_step - b->last_step : (a > b) - (a < b);
}

size_t nw_place_crowd(nw_job *job, nw_block *blocks, int count, bool *placed) {
    flag_smallest(job, blocks, count, placed);
    NW_LIST(tenant) dying = {0};
    for (int i = 0; i < count; i++)
        if (placed[i])
            NW_PUSH(job, dying, (tenant){&blocks[i], NULL});
    if (dying.count == 0)
        return 0;
    qsort(dying.items, (size_t)dying.count, sizeof(tenant), by_death);

    nw_table vacant = {0}; /* By size. */
    size_t top = 0;
    tenant *dead = dying.items;
    for (nw_block *born = blocks; born < blocks + count; born++) {
        if (!placed[born - blocks])
            continue;
        for (; dead < dying.items + dying.count && dead->block->last_step < born->first_step;
             dead++) {
            if (dead->block >= born) /* No step uses it. */
                continue;
            void **first = nw_table_slot(job, &vacant, &dead->block->size, sizeof(size_t));
            dead->next = *first;
            *first = dead;
        }
        void **first = nw_table_slot(job, &vacant, &born->size, sizeof(size_t));
        const tenant *former = *first;
        born->offset = former ? former->block->offset : top;
        top += former ? 0 : born->size;
        *first = former ? former->next : NULL;
    }
    return top;
}
