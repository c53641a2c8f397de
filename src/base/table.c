#include "base/table.h"

#include <string.h>

struct nw_table_entry {
    const void *key; /* NULL in a free entry. */
    size_t key_size;
    uint64_t hash;
    void *value;
};

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return state ^ state >> 29;
}

uint64_t nw_hash(uint64_t seed, const void *bytes, size_t size) {
    const char *at = bytes;
    uint64_t state = mix(seed + 1, size);
    uint64_t word = 0;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        state = mix(state, word);
    }
    word = 0;
    if (size > 0)
        memcpy(&word, at, size);
    return mix(mix(state, word), 0);
}

static nw_table_entry *find(const nw_table *table, const void *key, size_t size, uint64_t hash) {
    for (size_t i = hash;; i++) {
        nw_table_entry *entry = &table->entries[i & (table->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->key_size == size &&
                            (size == 0 || memcmp(entry->key, key, size) == 0)))
            return entry;
    }
}

static void grow(nw_job *job, nw_table *table) {
    nw_table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 16;
    table->entries = NW_NEW_ARRAY(job, nw_table_entry, table->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        const nw_table_entry *entry = &old.entries[i];
        if (entry->key)
            *find(table, entry->key, entry->key_size, entry->hash) = *entry;
    }
}

void *nw_table_get(const nw_table *table, const void *key, size_t key_size) {
    return table->count ? find(table, key, key_size, nw_hash(0, key, key_size))->value : NULL;
}

void **nw_table_slot(nw_job *job, nw_table *table, const void *key, size_t key_size) {
    if (2 * table->count >= table->capacity)
        grow(job, table);
    uint64_t hash = nw_hash(0, key, key_size);
    nw_table_entry *entry = find(table, key, key_size, hash);
    if (!entry->key) {
        *entry = (nw_table_entry){key ? key : "", key_size, hash, NULL};
        table->count++;
    }
    return &entry->value;
}
