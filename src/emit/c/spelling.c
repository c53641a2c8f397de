#include "emit/c/spelling.h"

#include "base/table.h"
#include "base/text.h"
#include "kernel/contract.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_IDENTIFIER = 64 };

/* Whether the two would open a comment, close one, or start a trigraph. */
static bool is_special_pair(const char *pair) {
    return strncmp(pair, "/*", 2) == 0 || strncmp(pair, "*/", 2) == 0 ||
           strncmp(pair, "??", 2) == 0;
}

const char *nw_c_escaped(nw_job *job, const char *name) {
    nw_text text = nw_text_new(job);
    const char *at = name;
    for (; *at && at + nw_max(nw_utf8_length(at), 1) - name <= NW_LONGEST_NAME; at++) {
        unsigned char byte = (unsigned char)*at;
        bool plain = byte >= ' ' && byte <= '~' && byte != '\\' && byte != '"';
        if (plain && !(at > name && is_special_pair(at - 1)))
            nw_text_append(&text, at, 1);
        else
            nw_text_print(&text, "\\%03o", byte);
    }
    nw_text_print(&text, "%s", *at ? "..." : "");
    return text.chars;
}

/* Not <ctype.h>, whose answers change with the locale. */
static bool is_small_letter(char character) { return character >= 'a' && character <= 'z'; }

static bool is_letter_or_digit(char character) {
    return is_small_letter(character) || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9');
}

const char *nw_capitals(nw_job *job, const char *identifier) {
    char *capitals = nw_format(job, "%s", identifier);
    for (char *at = capitals; *at; at++)
        if (is_small_letter(*at))
            *at = (char)(*at - 'a' + 'A');
    return capitals;
}

/* The runs of letters and digits, joined by single underscores: C++ reserves double ones. */
static const char *identifier_like(nw_job *job, const char *name) {
    nw_text text = nw_text_new(job);
    for (const char *at = name; *at && text.size < LONGEST_IDENTIFIER; at++) {
        if (!is_letter_or_digit(*at))
            continue;
        bool starts_run = text.size > 0 && !is_letter_or_digit(at[-1]);
        nw_text_print(&text, "%s%c", starts_run ? "_" : "", *at);
    }
    return text.size > 0 ? text.chars : "unnamed";
}

/* False if it was taken. */
static bool take(nw_job *job, nw_table *taken, const char *identifier) {
    const char *key = nw_capitals(job, identifier);
    void **slot = nw_table_slot(job, taken, key, strlen(key));
    bool was_free = !*slot;
    *slot = taken;
    return was_free;
}

nw_names nw_c_identifiers(nw_job *job, nw_names names) {
    nw_table taken = {0};
    nw_names identifiers = {NW_NEW_ARRAY(job, const char *, (size_t)names.count), names.count};
    /* A name that needs no change chooses first, lest its accessor give another tensor. */
    for (int i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strcmp(identifier_like(job, name), name) == 0 && take(job, &taken, name))
            identifiers.items[i] = name;
    }
    for (int i = 0; i < names.count; i++) {
        if (identifiers.items[i])
            continue;
        const char *stem = identifier_like(job, names.items[i]);
        identifiers.items[i] = stem;
        for (int number = i; !take(job, &taken, identifiers.items[i]); number++)
            identifiers.items[i] = nw_format(job, "%s_%d", stem, number);
    }
    return identifiers;
}

const char *nw_c_float(nw_job *job, float value) {
    if (!isfinite(value))
        return nw_format(job, "%s%s", signbit(value) ? "-" : "", isnan(value) ? "NAN" : "INFINITY");
    int digits = FLT_DIG;
    char *text = NULL;
    do
        text = nw_format(job, "%.*g", digits++, (double)value);
    while (strtof(text, NULL) != value && digits <= FLT_DECIMAL_DIG);
    return nw_format(job, "%s%sf", text, strpbrk(text, ".e") ? "" : ".0");
}

const char *nw_replaced(nw_job *job, const char *text, const char *from, const char *to) {
    nw_text result = nw_text_new(job);
    for (const char *found = strstr(text, from); found; found = strstr(text, from)) {
        nw_text_print(&result, "%.*s%s", (int)(found - text), text, to);
        text = found + strlen(from);
    }
    nw_text_print(&result, "%s", text);
    return result.chars;
}

const char *nw_comma_list(nw_job *job, const char *head, nw_names items, const char *margin) {
    enum { ROOM_TO_CLOSE = 3 };
    nw_text text = nw_text_new(job);
    nw_text_print(&text, "%s", head);
    size_t line_start = 0;
    for (int i = 0; i < items.count; i++) {
        size_t width = text.size - line_start + strlen(", ") + strlen(items.items[i]);
        if (i > 0 && width + ROOM_TO_CLOSE > NW_LINE_WIDTH) {
            line_start = text.size + strlen(",\n");
            nw_text_print(&text, ",\n%s%s", margin, items.items[i]);
        } else {
            nw_text_print(&text, "%s%s", i > 0 ? ", " : "", items.items[i]);
        }
    }
    return text.chars;
}
