/* A hash table from bytes to a pointer. All zero is an empty table. */
#ifndef NW_BASE_TABLE_H
#define NW_BASE_TABLE_H

#include "base/job.h"

#include <stdint.h>

typedef struct nw_table_entry nw_table_entry;

typedef struct {
    nw_table_entry *entries;
    size_t count, capacity;
} nw_table;

/* NULL if the key is absent. */
void *nw_table_get(const nw_table *table, const void *key, size_t key_size);

/* Where the key's value is kept, until the next new key. A new key's value is NULL. The key is not
 * copied. */
void **nw_table_slot(nw_job *job, nw_table *table, const void *key, size_t key_size);

/* The same on every little-endian machine, and not cryptographic. A hash can seed the next. */
uint64_t nw_hash(uint64_t seed, const void *bytes, size_t size);

#endif
