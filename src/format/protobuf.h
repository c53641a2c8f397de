/* Reads the wire format of Protocol Buffers in place. Bad bytes fail the job. */
#ifndef NW_FORMAT_PROTOBUF_H
#define NW_FORMAT_PROTOBUF_H

#include "base/os.h"
#include "base/text.h"

typedef enum { NW_PB_VARINT = 0, NW_PB_FIXED64 = 1, NW_PB_BYTES = 2, NW_PB_FIXED32 = 5 } nw_pb_wire;

/* What is left to read of a message. */
typedef struct {
    nw_job *job;
    nw_bytes rest;
    int depth;
} nw_pb_message;

typedef struct {
    int number;
    nw_pb_wire wire;
    uint64_t bits;         /* Of a varint or a fixed number. */
    nw_pb_message content; /* The bytes of the value, less any length before them. */
} nw_pb_field;

typedef enum { NW_PB_FIELD, NW_PB_END, NW_PB_CUT, NW_PB_MALFORMED } nw_pb_status;

/* Takes the next field without ever failing, for telling formats apart. */
nw_pb_status nw_pb_probe(nw_pb_message *message, nw_pb_field *field);

/* Takes the next field. False at the end. */
bool nw_pb_next(nw_pb_message *message, nw_pb_field *field);

/* These fail on a field of another wire type. */
int64_t nw_pb_integer(const nw_pb_field *field);
nw_bytes nw_pb_bytes(const nw_pb_field *field);
nw_pb_message nw_pb_nested(const nw_pb_field *field);

/* A copy that ends in a zero. A zero inside is refused, as it would make two names one. */
const char *nw_pb_string(const nw_pb_field *field);

/* Takes the next number from a field whose numbers have this wire type, be they packed or not. */
bool nw_pb_next_number(nw_pb_field *field, nw_pb_wire wire, uint64_t *bits);

/* Append a whole field, and the start of one whose bytes are to follow. */
void nw_pb_put_integer(nw_text *out, int number, int64_t integer);
void nw_pb_put_length(nw_text *out, int number, size_t size);

#endif
