#include "base/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

nw_text nw_text_new(nw_job *job) { return (nw_text){job, nw_allocate(job, 1, 1), 0, 0}; }

/* Lengthens the text, and returns where the new characters go. */
static char *extend(nw_text *text, size_t size) {
    if (text->size + size > text->capacity) {
        text->capacity = 2 * text->size + size;
        text->chars =
            memcpy(nw_allocate(text->job, text->capacity + 1, 1), text->chars, text->size);
    }
    text->size += size;
    text->chars[text->size] = '\0';
    return text->chars + text->size - size;
}

void nw_text_append(nw_text *text, const void *bytes, size_t size) {
    if (size > 0)
        memcpy(extend(text, size), bytes, size);
}

/* Most pieces are short, and are then formatted only once. */
static void print(nw_text *text, const char *format, va_list arguments) {
    char piece[512];
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(piece, sizeof piece, format, again);
    va_end(again);
    if (size < 0)
        nw_fail(text->job, "a line of text is too long");
    if ((size_t)size < sizeof piece)
        nw_text_append(text, piece, (size_t)size);
    else
        vsnprintf(extend(text, (size_t)size), (size_t)size + 1, format, arguments);
}

void nw_text_print(nw_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print(text, format, arguments);
    va_end(arguments);
}

char *nw_format(nw_job *job, const char *format, ...) {
    nw_text text = nw_text_new(job);
    va_list arguments;
    va_start(arguments, format);
    print(&text, format, arguments);
    va_end(arguments);
    return text.chars;
}

int nw_utf8_length(const char *string) {
    static const unsigned long least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    unsigned long code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

int nw_control_code(const char *string) {
    static const uint16_t ranges[][2] = {{0x01, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c},
                                         {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069},
                                         {0xfffe, 0xffff}};
    int length = nw_utf8_length(string), code = length > 1 ? *string & 0x7f >> length : *string;
    for (int i = 1; i < length; i++)
        code = code << 6 | (string[i] & 0x3f);
    for (int i = 0; length > 0 && i < NW_COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return code;
    return 0;
}

char *nw_printable(nw_job *job, const char *name) {
    nw_text text = nw_text_new(job);
    while (*name) {
        int length = nw_utf8_length(name);
        if (length == 0 || nw_control_code(name)) {
            nw_text_print(&text, "\\x%02x", (unsigned char)*name++);
        } else {
            nw_text_append(&text, name, (size_t)length);
            name += length;
        }
    }
    return text.chars;
}
