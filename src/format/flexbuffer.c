#include "format/flexbuffer.h"

#include "format/flatbuffer.h"

#include <string.h>

enum { INT = 1, UINT = 2, FLOAT = 3, MAP = 9, BOOL = 26 };

typedef struct {
    nw_job *job;
    nw_bytes buffer;
    size_t
        keys_end; /* Past the last zero. Keys may share bytes, so none is searched for its own. */
} reader;

static void require(const reader *in, bool condition) {
    if (!condition)
        nw_fail(in->job, "its options are not a FlexBuffers map; export the model again");
}

static nw_bytes span_at(const reader *in, uint64_t place, uint64_t width) {
    require(in, width == 1 || width == 2 || width == 4 || width == 8);
    require(in, place < in->buffer.size && width <= in->buffer.size - place);
    return (nw_bytes){in->buffer.data + place, width};
}

static uint64_t unsigned_at(const reader *in, uint64_t place, uint64_t width) {
    return nw_fb_unsigned(span_at(in, place, width));
}

/* Offsets point backward. */
static uint64_t follow(const reader *in, uint64_t place, uint64_t width) {
    return place - unsigned_at(in, place, width);
}

static const char *key_at(const reader *in, uint64_t place) {
    require(in, place < in->keys_end);
    return (const char *)in->buffer.data + place;
}

static double real_in(const reader *in, nw_bytes span) {
    uint64_t bits = nw_fb_unsigned(span);
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    double wide = 0;
    memcpy(&wide, &bits, sizeof wide);
    require(in, span.size >= sizeof narrow);
    return span.size == sizeof narrow ? narrow.real : wide;
}

nw_flex_map nw_flex_read_map(nw_job *job, nw_bytes buffer) {
    reader in = {job, buffer, buffer.size};
    while (in.keys_end > 0 && buffer.data[in.keys_end - 1] != 0)
        in.keys_end--;
    uint64_t root_width = unsigned_at(&in, buffer.size - 1, 1);
    uint64_t root_type = unsigned_at(&in, buffer.size - 2, 1); /* Its low bits give a width. */
    require(&in, root_type >> 2 == MAP);
    uint64_t width = 1U << (root_type & 3);
    uint64_t values = follow(&in, buffer.size - 2 - root_width, root_width);
    uint64_t count = unsigned_at(&in, values - width, width);
    uint64_t key_width = unsigned_at(&in, values - 2 * width, width);
    uint64_t keys = follow(&in, values - 3 * width, width);

    nw_flex_map map = {0};
    for (uint64_t i = 0; i < count; i++) {
        nw_flex_entry entry = {key_at(&in, follow(&in, keys + i * key_width, key_width)), true, 0};
        nw_bytes value = span_at(&in, values + i * width, width);
        uint64_t type = unsigned_at(&in, values + count * width + i, 1) >> 2;
        if (type == INT)
            entry.number = (double)nw_fb_signed(value);
        else if (type == UINT || type == BOOL)
            entry.number = (double)nw_fb_unsigned(value);
        else if (type == FLOAT)
            entry.number = real_in(&in, value);
        else
            entry.is_number = false;
        NW_PUSH(job, map, entry);
    }
    return map;
}
