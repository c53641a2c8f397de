#include "base/list.h"

#include <limits.h>
#include <string.h>

enum { FIRST_CAPACITY = 4 };

/* The capacity is not stored: a list is full when its count is a power of two. */
void *nw_list_grow(nw_job *job, void *items, int count, size_t item_size) {
    if (count == 0)
        return nw_allocate(job, FIRST_CAPACITY, item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    if (count > INT_MAX / 2)
        nw_fail(job, "a list has more than %d items", count);
    void *larger = nw_allocate(job, 2 * (size_t)count, item_size);
    return memcpy(larger, items, (size_t)count * item_size);
}
