/* Gives the fields of a parsed text their types. */
#include "format/prototxt.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

void nw_prototxt_fail(const nw_prototxt *field, const char *complaint) {
    nw_fail(field->job, "line %d, column %d: '%s' %s", field->line, field->column, field->name,
            complaint);
}

static _Noreturn void refuse_word(const nw_prototxt *field, const char *wanted) {
    nw_prototxt_fail(field, nw_format(field->job, "is %s, but takes %s", field->text, wanted));
}

nw_prototxt_list nw_prototxt_all(nw_prototxt *message, const char *name, nw_prototxt_kind kind) {
    static const char *const complaints[] = {
        [NW_PROTOTXT_MESSAGE] = "takes fields in braces",
        [NW_PROTOTXT_STRING] = "takes a string in quotes",
        [NW_PROTOTXT_WORD] = "takes a number or a word, with no quotes or braces"};
    nw_prototxt_list found = {0};
    NW_FOR_EACH (field, message->fields) {
        if (strcmp((*field)->name, name) != 0)
            continue;
        if ((*field)->kind != kind)
            nw_prototxt_fail(*field, complaints[kind]);
        (*field)->understood = true;
        NW_PUSH(message->job, found, *field);
    }
    return found;
}

nw_prototxt *nw_prototxt_one(nw_prototxt *message, const char *name, nw_prototxt_kind kind) {
    nw_prototxt_list found = nw_prototxt_all(message, name, kind);
    if (found.count > 1)
        nw_prototxt_fail(found.items[1], "is given twice; keep one");
    return found.count > 0 ? found.items[0] : NULL;
}

int nw_prototxt_as_int(const nw_prototxt *field) {
    char *end;
    long long number = strtoll(field->text, &end, 0);
    if (*end || number < -INT_MAX || number > INT_MAX)
        refuse_word(field, "a whole number of 32 bits");
    return (int)number;
}

float nw_prototxt_as_float(const nw_prototxt *field) {
    char *end;
    double number = strtod(field->text, &end);
    if (end == field->text || (*end && strcmp(end, "f") != 0 && strcmp(end, "F") != 0))
        refuse_word(field, "a number");
    return (float)number;
}

nw_prototxt *nw_prototxt_message(nw_prototxt *message, const char *name) {
    nw_prototxt *field = nw_prototxt_one(message, name, NW_PROTOTXT_MESSAGE);
    nw_prototxt empty = {message->job, name, message->line, .column = message->column};
    return field ? field : nw_duplicate(message->job, &empty, sizeof empty);
}

const char *nw_prototxt_string(nw_prototxt *message, const char *name, const char *otherwise) {
    const nw_prototxt *field = nw_prototxt_one(message, name, NW_PROTOTXT_STRING);
    return field ? field->text : otherwise;
}

int nw_prototxt_int(nw_prototxt *message, const char *name, int otherwise) {
    const nw_prototxt *field = nw_prototxt_one(message, name, NW_PROTOTXT_WORD);
    return field ? nw_prototxt_as_int(field) : otherwise;
}

float nw_prototxt_float(nw_prototxt *message, const char *name, float otherwise) {
    const nw_prototxt *field = nw_prototxt_one(message, name, NW_PROTOTXT_WORD);
    return field ? nw_prototxt_as_float(field) : otherwise;
}

static int place_of(const char *name, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

bool nw_prototxt_flag(nw_prototxt *message, const char *name, bool otherwise) {
    static const char *const truths[] = {"0",    "1",     "f",    "t", "false",
                                         "true", "False", "True", NULL};
    const nw_prototxt *field = nw_prototxt_one(message, name, NW_PROTOTXT_WORD);
    int place = field ? place_of(field->text, truths) : otherwise;
    if (place < 0)
        refuse_word(field, "true or false");
    return place % 2;
}

int nw_prototxt_enum(nw_prototxt *message, const char *name, const char *const *names,
                     int otherwise) {
    const nw_prototxt *field = nw_prototxt_one(message, name, NW_PROTOTXT_WORD);
    if (!field)
        return otherwise;
    nw_text known = nw_text_new(field->job);
    for (int i = 0; names[i]; i++) {
        if (!*names[i])
            continue;
        const char *spellings[] = {names[i], nw_format(field->job, "%d", i), NULL};
        if (place_of(field->text, spellings) >= 0)
            return i;
        nw_text_print(&known, "%s%s", known.size > 0 ? " or " : "", names[i]);
    }
    refuse_word(field, known.chars);
}

static void mark(nw_prototxt *field) {
    field->understood = true;
    NW_FOR_EACH (inner, field->fields)
        mark(*inner);
}

void nw_prototxt_ignore(nw_prototxt *message, const char *const *names) {
    NW_FOR_EACH (field, message->fields)
        if (place_of((*field)->name, names) >= 0)
            mark(*field);
}

void nw_prototxt_refuse_unread(const nw_prototxt *message) {
    NW_FOR_EACH (field, message->fields) {
        if (!(*field)->understood)
            nw_prototxt_fail(*field, "is not understood here; check its spelling and its place, "
                                     "or remove it if it changes nothing");
        nw_prototxt_refuse_unread(*field);
    }
}
