#include "format/json.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    nw_job *job;
    const char *start, *at, *end;
} parser;

static void expect(const parser *in, bool condition, const char *what) {
    if (!condition)
        nw_fail(in->job, "it is not JSON: byte %td should be %s; correct it", in->at - in->start,
                what);
}

static void skip_space(parser *in) { in->at += strspn(in->at, " \t\r\n"); }

static bool take(parser *in, char mark) {
    skip_space(in);
    bool found = *in->at == mark;
    in->at += found;
    return found;
}

/* After \u. A half of a surrogate pair becomes three bytes, which no file's name has. */
static void append_code(parser *in, nw_text *text) {
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        expect(in, isxdigit((unsigned char)*in->at), "a hexadecimal digit");
        digits[i] = *in->at++;
    }
    unsigned long code = strtoul(digits, NULL, 16);
    expect(in, code != 0, "after a character other than zero");
    int followers = (code >= 0x80) + (code >= 0x800);
    uint8_t bytes[3] = {(uint8_t)("\0\xc0\xe0"[followers] | code >> 6 * followers)};
    for (int i = 1; i <= followers; i++)
        bytes[i] = (uint8_t)(0x80 | (code >> 6 * (followers - i) & 0x3f));
    nw_text_append(text, bytes, (size_t)followers + 1);
}

/* After the opening quote. */
static const char *parse_string(parser *in) {
    static const char escapes[] = "\"\\/bfnrtu", meanings[] = "\"\\/\b\f\n\r\t";
    nw_text text = nw_text_new(in->job);
    while (*in->at != '"') {
        expect(in, (unsigned char)*in->at >= ' ', "a closing quote");
        if (*in->at++ != '\\') {
            nw_text_append(&text, in->at - 1, 1);
            continue;
        }
        const char *escape = *in->at ? strchr(escapes, *in->at) : NULL;
        expect(in, escape, "an escape");
        if (*in->at++ == 'u')
            append_code(in, &text);
        else
            nw_text_append(&text, &meanings[escape - escapes], 1);
    }
    in->at++;
    return text.chars;
}

static nw_json parse_value(parser *in, int depth) {
    nw_json value = {0};
    if (depth > NW_MAX_FILE_NESTING)
        nw_fail(in->job, "it nests deeper than the limit of %d; correct it", NW_MAX_FILE_NESTING);
    if (take(in, '"'))
        return (nw_json){.string = parse_string(in)};
    bool is_object = take(in, '{');
    if (!is_object && !take(in, '[')) {
        size_t length = strspn(in->at, "+-.0123456789Eaeflnrstu");
        expect(in, length > 0, "a value");
        in->at += length;
        return value;
    }
    while (!take(in, is_object ? '}' : ']')) {
        expect(in, value.items.count == 0 || take(in, ','), "a comma");
        expect(in, !is_object || take(in, '"'), "a key");
        const char *key = is_object ? parse_string(in) : NULL;
        expect(in, !is_object || take(in, ':'), "a colon");
        nw_json item = parse_value(in, depth + 1);
        item.key = key;
        NW_PUSH(in->job, value.items, item);
    }
    return value;
}

nw_json nw_json_parse(nw_job *job, nw_bytes text) {
    const char *copy = memcpy(nw_allocate(job, text.size + 1, 1), text.data, text.size);
    parser in = {job, copy, copy, copy + text.size};
    nw_json root = parse_value(&in, 0);
    skip_space(&in);
    expect(&in, in.at == in.end, "the end");
    return root;
}

const nw_json *nw_json_member(const nw_json *object, const char *key) {
    NW_FOR_EACH (item, object->items)
        if (item->key && strcmp(item->key, key) == 0)
            return item;
    return NULL;
}
