/* Reads FlatBuffers in place. Every offset is checked as it is followed, and a bad one fails the
 * job. A field is named by its slot: its place in the schema's table, where a union takes two. */
#ifndef NW_FORMAT_FLATBUFFER_H
#define NW_FORMAT_FLATBUFFER_H

#include "base/os.h"

/* A table that is absent has no slots, so that all its fields are absent too. */
typedef struct {
    nw_job *job;
    nw_bytes file;
    uint64_t start, vtable;
    int slots;
} nw_fb_table;

/* A vector that is absent is empty. */
typedef struct {
    nw_job *job;
    nw_bytes file;
    uint64_t start;
    int count, item_size;
} nw_fb_vector;

enum { NW_FB_OFFSET = 4 }; /* The item size of a vector of tables. */

/* Whether the file carries these four letters. It never fails. */
bool nw_fb_is(nw_bytes file, const char *identifier);

nw_fb_table nw_fb_root(nw_job *job, nw_bytes file);
bool nw_fb_has(const nw_fb_table *table, int slot);

/* Signed, of `size` bytes. Like a float, it is zero if absent. */
int64_t nw_fb_integer(const nw_fb_table *table, int slot, int size);
float nw_fb_float(const nw_fb_table *table, int slot);

/* A copy that ends in a zero, and "" if absent. A zero inside is refused. */
const char *nw_fb_string(const nw_fb_table *table, int slot);

nw_bytes nw_fb_bytes(const nw_fb_table *table, int slot);
nw_fb_table nw_fb_child(const nw_fb_table *table, int slot);
nw_fb_vector nw_fb_vector_of(const nw_fb_table *table, int slot, int item_size);

/* The index is below the count. */
int64_t nw_fb_integer_at(const nw_fb_vector *vector, int index);
float nw_fb_float_at(const nw_fb_vector *vector, int index);
nw_fb_table nw_fb_table_at(const nw_fb_vector *vector, int index);

/* Any stretch of a file, and the little-endian number of 1 to 8 bytes that one holds. */
nw_bytes nw_fb_span(nw_job *job, nw_bytes file, uint64_t start, uint64_t size);
uint64_t nw_fb_unsigned(nw_bytes span);
int64_t nw_fb_signed(nw_bytes span);

#endif
