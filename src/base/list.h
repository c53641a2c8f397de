/* Arrays that grow in a job's memory. All zero is an empty list. */
#ifndef NW_BASE_LIST_H
#define NW_BASE_LIST_H

#include "base/job.h"

#define NW_LIST(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        int count;                                                                                 \
    }

/* Appends an item, which must not itself push to the same list. Items may move. */
// NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers.
#define NW_PUSH(job, list, ...)                                                                    \
    ((list).items = nw_list_grow(job, (list).items, (list).count, sizeof(*(list).items)),          \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
// NOLINTEND(bugprone-sizeof-expression)

/* Points `item` at each item in turn. */
#define NW_FOR_EACH(item, list)                                                                    \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)

typedef NW_LIST(const char *) nw_names;

/* For NW_PUSH: the items, with room for one more. */
void *nw_list_grow(nw_job *job, void *items, int count, size_t item_size);

#endif
