/* A string is short and ends in a zero. So the bytes are cut into rows at zeros of their own, and
 * only a stretch with none becomes a list of numbers. */
#include "emit/c/bytes.h"

#include <stdio.h>

enum { LONGEST_ROW = 4096, BYTES_PER_LINE = 24 };

static size_t row_size(const unsigned char *bytes, size_t rest) {
    size_t most = rest < LONGEST_ROW ? rest : LONGEST_ROW;
    for (size_t size = most; size > 0; size--)
        if (bytes[size - 1] == 0)
            return size;
    return most;
}

/* Always in octal, which means the same in every character set. */
static char *put_escaped(char *at, unsigned byte) {
    *at++ = '\\';
    for (int shift = 6; shift >= 0; shift -= 3)
        if (byte >> shift != 0 || shift == 0)
            *at++ = (char)('0' + (byte >> shift & 7));
    return at;
}

static void write_row(nw_emitter *emitter, const unsigned char *bytes, size_t size) {
    char text[LONGEST_ROW * sizeof "255, "];
    bool is_string = bytes[size - 1] == 0;
    char *at = text + sprintf(text, "    %c", is_string ? '"' : '{');
    for (size_t i = 0; i < size - is_string; i++) {
        if (i > 0 && i % BYTES_PER_LINE == 0)
            at += sprintf(at, "%s", is_string ? "\"\n    \"" : "\n     ");
        at = is_string ? put_escaped(at, bytes[i]) : at + sprintf(at, "%d,", bytes[i]);
    }
    sprintf(at, "%c,\n", is_string ? '"' : '}');
    nw_emit_text(emitter, text);
}

void nw_emit_bytes(nw_emitter *emitter, const char *name, const nw_text *bytes) {
    const unsigned char *start = (const unsigned char *)bytes->chars;
    size_t total = bytes->size + 1; /* With the text's own zero. */
    nw_emit_text(emitter, "static const union {\n    struct {\n");
    for (size_t at = 0, size; at < total; at += size) {
        size = row_size(start + at, total - at);
        NW_EMIT(emitter, "        unsigned char at_%zu[%zu];\n", at, size);
    }
    NW_EMIT(emitter,
            "    } rows;\n"
            "    double aligns_reals;\n"
            "    long long aligns_integers;\n"
            "} %s = {{\n",
            name);
    for (size_t at = 0, size; at < total; at += size) {
        size = row_size(start + at, total - at);
        write_row(emitter, start + at, size);
    }
    nw_emit_text(emitter, "}};\n");
}
