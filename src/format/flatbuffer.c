#include "format/flatbuffer.h"

#include <limits.h>
#include <string.h>

enum { IDENTIFIER_BYTES = 4, SLOT_BYTES = 2, VTABLE_HEAD = 4 };

static _Noreturn void damaged(nw_job *job, const char *cause) {
    nw_fail(job, "the file is cut short or damaged: %s; download or export it again", cause);
}

nw_bytes nw_fb_span(nw_job *job, nw_bytes file, uint64_t start, uint64_t size) {
    if (start > file.size || size > file.size - start)
        damaged(job, "it points past its own end");
    return (nw_bytes){file.data + start, size};
}

uint64_t nw_fb_unsigned(nw_bytes span) {
    uint64_t number = 0;
    for (size_t i = 0; i < span.size; i++)
        number |= (uint64_t)span.data[i] << 8 * i;
    return number;
}

int64_t nw_fb_signed(nw_bytes span) {
    uint64_t sign = span.size > 0 ? (uint64_t)1 << (8 * span.size - 1) : 0;
    return (int64_t)((nw_fb_unsigned(span) ^ sign) - sign);
}

static float float_in(nw_bytes span) {
    uint32_t bits = (uint32_t)nw_fb_unsigned(span);
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static uint64_t unsigned_at(nw_job *job, nw_bytes file, uint64_t start, int size) {
    return nw_fb_unsigned(nw_fb_span(job, file, start, (uint64_t)size));
}

static uint64_t follow(nw_job *job, nw_bytes file, uint64_t offset_place) {
    return offset_place + unsigned_at(job, file, offset_place, NW_FB_OFFSET);
}

static nw_fb_table table_behind(nw_job *job, nw_bytes file, uint64_t offset_place) {
    uint64_t start = follow(job, file, offset_place);
    uint64_t vtable = start - (uint64_t)nw_fb_signed(nw_fb_span(job, file, start, NW_FB_OFFSET));
    uint64_t size = unsigned_at(job, file, vtable, SLOT_BYTES);
    if (size < VTABLE_HEAD)
        damaged(job, "a table has no list of fields");
    return (nw_fb_table){job, file, start, vtable, (int)(size - VTABLE_HEAD) / SLOT_BYTES};
}

bool nw_fb_is(nw_bytes file, const char *identifier) {
    return file.size >= NW_FB_OFFSET + IDENTIFIER_BYTES &&
           memcmp(file.data + NW_FB_OFFSET, identifier, IDENTIFIER_BYTES) == 0;
}

nw_fb_table nw_fb_root(nw_job *job, nw_bytes file) { return table_behind(job, file, 0); }

/* Zero if the field is absent. */
static uint64_t place_of(const nw_fb_table *table, int slot) {
    if (slot >= table->slots)
        return 0;
    uint64_t entry = table->vtable + VTABLE_HEAD + (uint64_t)slot * SLOT_BYTES;
    uint64_t distance = unsigned_at(table->job, table->file, entry, SLOT_BYTES);
    return distance > 0 ? table->start + distance : 0;
}

bool nw_fb_has(const nw_fb_table *table, int slot) { return place_of(table, slot) > 0; }

static nw_bytes scalar_of(const nw_fb_table *table, int slot, int size) {
    uint64_t place = place_of(table, slot);
    return nw_fb_span(table->job, table->file, place, place > 0 ? (uint64_t)size : 0);
}

int64_t nw_fb_integer(const nw_fb_table *table, int slot, int size) {
    return nw_fb_signed(scalar_of(table, slot, size));
}

float nw_fb_float(const nw_fb_table *table, int slot) {
    return float_in(scalar_of(table, slot, sizeof(float)));
}

nw_fb_table nw_fb_child(const nw_fb_table *table, int slot) {
    uint64_t place = place_of(table, slot);
    return place > 0 ? table_behind(table->job, table->file, place)
                     : (nw_fb_table){.job = table->job, .file = table->file};
}

nw_fb_vector nw_fb_vector_of(const nw_fb_table *table, int slot, int item_size) {
    nw_fb_vector vector = {.job = table->job, .file = table->file, .item_size = item_size};
    uint64_t place = place_of(table, slot);
    if (place == 0)
        return vector;
    uint64_t head = follow(table->job, table->file, place);
    uint64_t count = unsigned_at(table->job, table->file, head, NW_FB_OFFSET);
    if (count > INT_MAX)
        damaged(table->job, "a list is longer than any can be");
    vector.start = head + NW_FB_OFFSET;
    vector.count = (int)count;
    nw_fb_span(table->job, table->file, vector.start, count * (uint64_t)item_size);
    return vector;
}

nw_bytes nw_fb_bytes(const nw_fb_table *table, int slot) {
    nw_fb_vector vector = nw_fb_vector_of(table, slot, 1);
    return (nw_bytes){table->file.data + vector.start, (size_t)vector.count};
}

const char *nw_fb_string(const nw_fb_table *table, int slot) {
    nw_bytes bytes = nw_fb_bytes(table, slot);
    if (memchr(bytes.data, 0, bytes.size))
        damaged(table->job, "a name holds a zero byte");
    return memcpy(nw_allocate(table->job, bytes.size + 1, 1), bytes.data, bytes.size);
}

static uint64_t item_place(const nw_fb_vector *vector, int index) {
    return vector->start + (uint64_t)index * (uint64_t)vector->item_size;
}

static nw_bytes item_of(const nw_fb_vector *vector, int index) {
    return (nw_bytes){vector->file.data + item_place(vector, index), (size_t)vector->item_size};
}

int64_t nw_fb_integer_at(const nw_fb_vector *vector, int index) {
    return nw_fb_signed(item_of(vector, index));
}

float nw_fb_float_at(const nw_fb_vector *vector, int index) {
    return float_in(item_of(vector, index));
}

nw_fb_table nw_fb_table_at(const nw_fb_vector *vector, int index) {
    return table_behind(vector->job, vector->file, item_place(vector, index));
}
