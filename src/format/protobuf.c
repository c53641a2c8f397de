#include "format/protobuf.h"

#include "base/limits.h"

#include <string.h>

enum { WIRE_BITS = 3, LARGEST_NUMBER = (1 << 29) - 1 };

static uint8_t take_byte(nw_bytes *rest) {
    rest->size--;
    return *rest->data++;
}

static nw_pb_status take_number(nw_bytes *rest, nw_pb_wire wire, uint64_t *bits) {
    bool varint = wire == NW_PB_VARINT;
    int width = wire == NW_PB_FIXED32 ? 32 : 64;
    *bits = 0;
    for (int shift = 0; shift < width; shift += varint ? 7 : 8) {
        if (rest->size == 0)
            return NW_PB_CUT;
        uint64_t byte = take_byte(rest);
        *bits |= (varint ? byte & 0x7f : byte) << shift;
        if (varint && byte < 0x80)
            return NW_PB_FIELD;
    }
    return varint ? NW_PB_MALFORMED : NW_PB_FIELD;
}

static nw_pb_status take_value(nw_bytes *rest, nw_pb_field *field) {
    const uint8_t *start = rest->data;
    bool has_length = field->wire == NW_PB_BYTES;
    nw_pb_status status = take_number(rest, has_length ? NW_PB_VARINT : field->wire, &field->bits);
    if (status != NW_PB_FIELD)
        return status;
    if (has_length) {
        if (field->bits > rest->size)
            return NW_PB_CUT;
        start = rest->data;
        *rest = (nw_bytes){start + field->bits, rest->size - (size_t)field->bits};
    }
    field->content.rest = (nw_bytes){start, (size_t)(rest->data - start)};
    return NW_PB_FIELD;
}

nw_pb_status nw_pb_probe(nw_pb_message *message, nw_pb_field *field) {
    *field = (nw_pb_field){.content = {.job = message->job, .depth = message->depth + 1}};
    if (message->rest.size == 0)
        return NW_PB_END;
    uint64_t key;
    nw_pb_status status = take_number(&message->rest, NW_PB_VARINT, &key);
    if (status != NW_PB_FIELD)
        return status;
    uint64_t number = key >> WIRE_BITS, wire = key & ((1 << WIRE_BITS) - 1);
    if (number == 0 || number > LARGEST_NUMBER || (wire > NW_PB_BYTES && wire != NW_PB_FIXED32))
        return NW_PB_MALFORMED;
    field->number = (int)number;
    field->wire = (nw_pb_wire)wire;
    return take_value(&message->rest, field);
}

/* Only the outermost message can be cut: the length of any other has been checked. */
static void check(const nw_pb_message *message, nw_pb_status status) {
    if (status == NW_PB_CUT || status == NW_PB_MALFORMED)
        nw_fail(message->job, "the file is %s; download or export it again",
                status == NW_PB_CUT && message->depth == 0 ? "cut short" : "damaged");
}

bool nw_pb_next(nw_pb_message *message, nw_pb_field *field) {
    nw_pb_status status = nw_pb_probe(message, field);
    check(message, status);
    return status == NW_PB_FIELD;
}

static void expect(const nw_pb_field *field, nw_pb_wire wire) {
    check(&field->content, field->wire == wire ? NW_PB_FIELD : NW_PB_MALFORMED);
}

int64_t nw_pb_integer(const nw_pb_field *field) {
    expect(field, NW_PB_VARINT);
    return (int64_t)field->bits;
}

nw_bytes nw_pb_bytes(const nw_pb_field *field) {
    expect(field, NW_PB_BYTES);
    return field->content.rest;
}

nw_pb_message nw_pb_nested(const nw_pb_field *field) {
    expect(field, NW_PB_BYTES);
    if (field->content.depth > NW_MAX_FILE_NESTING)
        nw_fail(field->content.job,
                "the file nests deeper than the limit of %d; export a flatter model",
                NW_MAX_FILE_NESTING);
    return field->content;
}

const char *nw_pb_string(const nw_pb_field *field) {
    nw_bytes bytes = nw_pb_bytes(field);
    if (memchr(bytes.data, 0, bytes.size))
        nw_fail(field->content.job, "a name holds a zero byte; download or export the file again");
    return memcpy(nw_allocate(field->content.job, bytes.size + 1, 1), bytes.data, bytes.size);
}

bool nw_pb_next_number(nw_pb_field *field, nw_pb_wire wire, uint64_t *bits) {
    if (field->wire != NW_PB_BYTES)
        expect(field, wire);
    if (field->content.rest.size == 0)
        return false;
    check(&field->content, take_number(&field->content.rest, wire, bits));
    return true;
}

static void put_varint(nw_text *out, uint64_t bits) {
    do {
        uint8_t byte = (uint8_t)(bits < 0x80 ? bits : bits | 0x80);
        nw_text_append(out, &byte, 1);
        bits >>= 7;
    } while (bits > 0);
}

void nw_pb_put_integer(nw_text *out, int number, int64_t integer) {
    put_varint(out, (uint64_t)number << WIRE_BITS | NW_PB_VARINT);
    put_varint(out, (uint64_t)integer);
}

void nw_pb_put_length(nw_text *out, int number, size_t size) {
    put_varint(out, (uint64_t)number << WIRE_BITS | NW_PB_BYTES);
    put_varint(out, size);
}
