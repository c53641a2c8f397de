#include "emit/c/params.h"

#include "base/text.h"
#include "emit/c/spelling.h"

#include <math.h>
#include <string.h>

/* A piece of an initializer: a scalar, or the members of a struct or an array. */
typedef struct initializer {
    const char *designator; /* With its equals sign. Empty for an element of an array of scalars. */
    const char *scalar;
    NW_LIST(struct initializer *) members;
    bool is_zero;
    const char *zero; /* What stands between the braces then. */
} initializer;

typedef struct {
    nw_job *job;
    const nw_source *source;
    const nw_kernel_info *kernel;
    const char *bytes;
    size_t position;
    bool needs_arithmetic; /* Some compilers, such as tcc, take no static -INFINITY or NAN. */
    const char *definition;
} reader;

static _Noreturn void fail_to_read(const reader *in, const char *fault) {
    nw_fail(in->job, "internal error: %s %s", in->kernel->params_type, fault);
}

static const char *enumerator_text(const reader *in, const nw_token *body, int32_t value) {
    for (const nw_token *token = body; !nw_token_is(token, "}"); token++)
        if (strchr("{,", *token[-1].text) && nw_source_integer(in->source, token) == value)
            return nw_format(in->job, "%.*s", token->length, token->text);
    fail_to_read(in, "holds a value that is none of its enum's");
}

/* Reads an int32_t, a float, or else the enum with that body. */
static void read_scalar(reader *in, const nw_token *type, const nw_token *body, initializer *into) {
    nw_job *job = in->job;
    union {
        int32_t integer;
        float real;
    } word;
    if (in->position + sizeof word > in->kernel->params_size)
        fail_to_read(in, "is smaller than its fields");
    memcpy(&word, in->bytes + in->position, sizeof word);
    in->position += sizeof word;
    into->is_zero = word.integer == 0;
    bool is_real = nw_token_is(type, "float");
    in->needs_arithmetic |= is_real && (isnan(word.real) || word.real == -INFINITY);
    if (body)
        into->scalar = enumerator_text(in, body, word.integer);
    else if (is_real)
        into->scalar = nw_c_float(job, word.real);
    else if (word.integer == INT32_MIN)
        into->scalar = "INT32_MIN";
    else
        into->scalar = nw_format(job, "%d", (int)word.integer);
}

static initializer *read_value(reader *in, const nw_token *type, const nw_token *sizes);

static void read_array(reader *in, const nw_token *type, const nw_token *sizes, initializer *into) {
    nw_job *job = in->job;
    if (!nw_token_is(sizes + 2, "]"))
        fail_to_read(in, "has an array whose size is an expression");
    long count = nw_source_integer(in->source, sizes + 1);
    for (int i = 0; i < count; i++) {
        initializer *element = read_value(in, type, nw_token_skip(sizes));
        bool is_designated = !element->scalar && !in->source->is_for_cxx;
        if (is_designated)
            element->designator = nw_format(job, "[%d] = ", i);
        if (!is_designated || !element->is_zero)
            NW_PUSH(job, into->members, element);
    }
    while (into->members.count > 0 && into->members.items[into->members.count - 1]->is_zero)
        into->members.count--;
    into->is_zero = into->members.count == 0;
}

static void read_struct(reader *in, const nw_token *token, initializer *into) {
    nw_job *job = in->job;
    while (!nw_token_is(token, "}")) {
        const nw_token *type = token;
        do {
            const nw_token *name = ++token;
            initializer *field = read_value(in, type, ++token);
            field->designator = nw_format(job, ".%.*s = ", name->length, name->text);
            if (!field->is_zero)
                NW_PUSH(job, into->members, field);
            while (nw_token_is(token, "["))
                token = nw_token_skip(token);
        } while (nw_token_is(token, ","));
        if (!nw_token_is(token++, ";"))
            fail_to_read(in, "has a field that cannot be printed");
    }
    into->is_zero = into->members.count == 0;
}

/* `sizes` is what follows the field's name: the brackets of an array, if it is one. */
static initializer *read_value(reader *in, const nw_token *type, const nw_token *sizes) {
    initializer *value = NW_NEW(in->job, initializer);
    value->designator = "";
    value->zero = in->source->is_for_cxx ? "" : "0";
    const nw_symbol *symbol = nw_source_symbol(in->source, type);
    const nw_token *body = symbol ? nw_definition_body(symbol->definition) : NULL;
    if (nw_token_is(sizes, "["))
        read_array(in, type, sizes, value);
    else if (body && nw_token_is(body - 2, "struct"))
        read_struct(in, body, value);
    else if (body ? nw_token_is(body - 2, "enum")
                  : nw_token_is(type, "int32_t") || nw_token_is(type, "float"))
        read_scalar(in, type, body, value);
    else
        fail_to_read(in, "has a field of a type that cannot be printed");
    return value;
}

/* At depth zero it keeps to one line. Otherwise what is too long gets a line for each member. */
static const char *spell(nw_job *job, const initializer *value, int depth, int column) {
    if (value->scalar)
        return nw_format(job, "%s%s", value->designator, value->scalar);
    if (depth > 0) {
        const char *line = spell(job, value, 0, 0);
        if (column + (int)strlen(line) < NW_LINE_WIDTH)
            return line;
    }
    nw_text text = nw_text_new(job);
    nw_text_print(&text, "%s{%s", value->designator, value->is_zero ? value->zero : "");
    int inner = (depth + 1) * NW_INDENT;
    NW_FOR_EACH (member, value->members) {
        if (depth > 0)
            nw_text_print(&text, "\n%*s%s,", inner, "", spell(job, *member, depth + 1, inner));
        else
            nw_text_print(&text, "%s%s", member == value->members.items ? "" : ", ",
                          spell(job, *member, 0, 0));
    }
    nw_text_print(&text, "%s%*s}", depth > 0 ? "\n" : "", depth * NW_INDENT, "");
    return text.chars;
}

static void define(nw_job *job, void *argument) {
    reader *in = argument;
    in->job = job;
    const char *type_name = in->kernel->params_type;
    const nw_token *type = nw_tokenize(job, type_name);
    const initializer *value = read_value(in, type, type + 1);
    if (in->position != in->kernel->params_size)
        fail_to_read(in, "is larger than its fields");
    const char *head =
        nw_format(job, "%sconst %s params = ", in->needs_arithmetic ? "" : "static ", type_name);
    in->definition = nw_format(in->source->job, "%s%s", head,
                               spell(job, value, 1, NW_INDENT + (int)strlen(head)));
}

/* The pieces take many times the room of the text, so they are not kept. */
const char *nw_params_definition(const nw_source *source, const nw_kernel_info *kernel,
                                 const void *params) {
    reader in = {.source = source, .kernel = kernel, .bytes = params};
    nw_job_aside(source->job, define, &in);
    return in.definition;
}
