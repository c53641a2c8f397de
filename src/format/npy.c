#include "format/npy.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";

enum { MAGIC_BYTES = sizeof magic - 1, LENGTH_AT = MAGIC_BYTES + 2, HEADER_ALIGNMENT = 64 };

/* The header is a Python dictionary. */
typedef struct {
    nw_job *job;
    const char *at;
    nw_npy array;
    bool big_endian, column_major;
} parser;

static _Noreturn void fail_cut(nw_job *job) {
    nw_fail(job, "the file is cut short; save the array again");
}

static void require(const parser *p, bool condition) {
    if (!condition)
        nw_fail(p->job, "the .npy header is damaged; save the array again");
}

static bool accept(parser *p, const char *token) {
    p->at += strspn(p->at, " \t\r\n");
    bool found = strncmp(p->at, token, strlen(token)) == 0;
    p->at += found ? strlen(token) : 0;
    return found;
}

/* After an item of a list: whether the list has ended. A last comma is optional. */
static bool ends_with(parser *p, const char *closing) {
    bool comma = accept(p, ","), closed = accept(p, closing);
    require(p, comma || closed);
    return closed;
}

static const char *parse_string(parser *p) {
    require(p, accept(p, "'") || accept(p, "\""));
    const char *start = p->at, *end = strchr(start, start[-1]);
    require(p, end != NULL);
    p->at = end + 1;
    return nw_format(p->job, "%.*s", (int)(end - start), start);
}

static void parse_type(parser *p) {
    const char *descr = accept(p, "[") ? "records" : parse_string(p);
    const char *code = descr + strspn(descr, "<>|=");
    if (*code == 'O')
        nw_fail(p->job, "the array holds pickled Python objects, such as a dict or ragged lists; "
                        "save one array of numbers to a file");
    if (strlen(code) != 2 || !strchr("fiubV", code[0]) || !strchr("1248", code[1]))
        nw_fail(p->job, "the array holds '%s', not plain numbers; convert it with astype()",
                nw_printable(p->job, descr));
    p->big_endian = descr[0] == '>';
    p->array.kind = code[0];
    p->array.item_size = code[1] - '0';
}

static void parse_order(parser *p) {
    p->column_major = accept(p, "True");
    require(p, p->column_major || accept(p, "False"));
}

static void parse_shape(parser *p) {
    require(p, accept(p, "("));
    for (bool ended = accept(p, ")"); !ended; ended = ends_with(p, ")")) {
        if (p->array.rank == NW_MAX_RANK)
            nw_fail(p->job, "the array has more than the limit of %d axes; reshape it",
                    NW_MAX_RANK);
        char *end;
        int64_t size = strtoll(p->at, &end, 10);
        require(p, end > p->at && size >= 0);
        p->array.dims[p->array.rank++] = size;
        p->at = end + (*end == 'L'); /* Python 2 marked its long integers. */
    }
}

static void parse_dictionary(parser *p) {
    struct {
        const char *key;
        void (*parse)(parser *p);
        bool seen;
    } entries[] = {{"descr", parse_type, false},
                   {"fortran_order", parse_order, false},
                   {"shape", parse_shape, false}};
    require(p, accept(p, "{"));
    for (int count = 1; count <= NW_COUNT_OF(entries); count++) {
        const char *key = parse_string(p);
        int i = 0;
        while (i < NW_COUNT_OF(entries) - 1 && strcmp(entries[i].key, key) != 0)
            i++;
        require(p, strcmp(entries[i].key, key) == 0 && !entries[i].seen && accept(p, ":"));
        entries[i].seen = true;
        entries[i].parse(p);
        require(p, ends_with(p, "}") == (count == NW_COUNT_OF(entries)));
    }
}

/* Saturates, which no file's size matches. */
static uint64_t data_bytes(const nw_npy *array) {
    uint64_t bytes = (uint64_t)array->item_size;
    for (int axis = 0; axis < array->rank; axis++) {
        uint64_t size = (uint64_t)array->dims[axis];
        bytes = size > 0 && bytes > UINT64_MAX / size ? UINT64_MAX : bytes * size;
    }
    return bytes;
}

static size_t column_major_index(const nw_npy *array, size_t row_major) {
    size_t index = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)array->dims[axis];
        index = index * size + row_major % size;
        row_major /= size;
    }
    return index;
}

static const uint8_t *reordered(const parser *p) {
    const nw_npy *array = &p->array;
    size_t size = (size_t)array->item_size;
    uint8_t *data = nw_allocate(p->job, array->data.size, 1);
    for (size_t i = 0; i < array->data.size / size; i++) {
        size_t from = p->column_major ? column_major_index(array, i) : i;
        for (size_t k = 0; k < size; k++)
            data[i * size + k] = array->data.data[from * size + (p->big_endian ? size - 1 - k : k)];
    }
    return data;
}

bool nw_npy_recognizes(nw_bytes file) {
    return file.size >= MAGIC_BYTES && memcmp(file.data, magic, MAGIC_BYTES) == 0;
}

nw_npy nw_npy_read(nw_job *job, nw_bytes file) {
    if (file.size < LENGTH_AT + 4)
        fail_cut(job);
    int version = file.data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        nw_fail(job, "version %d of .npy is not supported; save the array as version 1", version);
    size_t start = LENGTH_AT + (version == 1 ? 2 : 4), length = 0;
    for (size_t i = start; i > LENGTH_AT; i--)
        length = length << 8 | file.data[i - 1];
    if (length > file.size - start)
        fail_cut(job);

    parser p = {job, .at = memcpy(nw_allocate(job, length + 1, 1), file.data + start, length)};
    parse_dictionary(&p);
    p.array.data = (nw_bytes){file.data + start + length, file.size - start - length};
    if (p.array.data.size < data_bytes(&p.array))
        fail_cut(job);
    if (p.array.data.size > data_bytes(&p.array))
        nw_fail(job, "more bytes follow the array; save one array to a file");
    if (p.big_endian || p.column_major) {
        p.array.data.data = reordered(&p);
        nw_notice(job, "the array is converted from %s%s%s", p.column_major ? "Fortran order" : "",
                  p.column_major && p.big_endian ? " and " : "", p.big_endian ? "big-endian" : "");
    }
    return p.array;
}

nw_bytes nw_npy_header(nw_job *job, const nw_npy *array) {
    nw_text text = nw_text_new(job);
    nw_text_append(&text, magic, MAGIC_BYTES);
    nw_text_append(&text, (const char[]){1, 0, 0, 0}, 4); /* The version, and room for a length. */
    size_t start = text.size;
    nw_text_print(&text, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                  array->item_size == 1 ? '|' : '<', array->kind, array->item_size);
    for (int axis = 0; axis < array->rank; axis++)
        nw_text_print(&text, "%s%lld", axis > 0 ? ", " : "", (long long)array->dims[axis]);
    nw_text_print(&text, "%s), }", array->rank == 1 ? "," : "");
    nw_text_print(&text, "%*s", (int)(HEADER_ALIGNMENT - text.size % HEADER_ALIGNMENT), "\n");
    text.chars[LENGTH_AT] = (char)((text.size - start) & 0xff);
    text.chars[LENGTH_AT + 1] = (char)((text.size - start) >> 8);
    return (nw_bytes){(const uint8_t *)text.chars, text.size};
}
