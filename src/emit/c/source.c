#include "emit/c/source.h"

#include "base/text.h"
#include "emit/c/embedded.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void fail_at(const nw_source *source, const nw_token *token, const char *fault) {
    nw_fail(source->job, "internal error: the kernels' text has %s at '%.*s'", fault,
            (int)strcspn(token->text, "\n"), token->text);
}

nw_symbol *nw_source_symbol(const nw_source *source, const nw_token *token) {
    return nw_table_get(&source->symbols, token->text, (size_t)token->length);
}

const nw_token *nw_definition_body(const nw_definition *definition) {
    for (const nw_token *token = definition->begin; token < definition->end; token++)
        if (nw_token_is(token, "{"))
            return token + 1;
    return NULL;
}

/* The value that follows a macro's name or an enumerator's equals sign, as its only token. */
static long lone_integer(const nw_source *source, const nw_token *token) {
    if (!token[1].starts_line && !strchr(",}", *token[1].text))
        fail_at(source, token, "an expression in place of a number");
    return nw_source_integer(source, token);
}

long nw_source_integer(const nw_source *source, const nw_token *token) {
    if (isdigit((unsigned char)*token->text))
        return strtol(token->text, NULL, 0);
    const nw_symbol *symbol = nw_source_symbol(source, token);
    if (!symbol)
        fail_at(source, token, "an unknown number");
    token = symbol->token;
    if (!symbol->is_enumerator)
        return lone_integer(source, token + 1);
    if (nw_token_is(token + 1, "="))
        return lone_integer(source, token + 2);
    if (nw_token_is(token - 1, "{"))
        return 0;
    do
        token--;
    while (!strchr("{,", *token[-1].text));
    return nw_source_integer(source, token) + 1;
}

static void declare(nw_source *source, nw_symbol symbol) {
    const nw_token *name = symbol.token;
    void **slot = nw_table_slot(source->job, &source->symbols, name->text, (size_t)name->length);
    if (*slot)
        fail_at(source, name, "a second definition of one name");
    *slot = nw_duplicate(source->job, &symbol, sizeof symbol);
}

static nw_definition *define(nw_source *source, const nw_token *begin, const nw_token *end) {
    nw_definition *definition = NW_NEW(source->job, nw_definition);
    *definition = (nw_definition){.begin = begin, .end = end};
    NW_PUSH(source->job, source->definitions, definition);
    return definition;
}

static const nw_token *declaration_end(const nw_source *source, const nw_token *begin) {
    for (const nw_token *token = begin; token->length > 0; token = nw_token_skip(token)) {
        bool is_body = token > begin && nw_token_is(token - 1, ")") && nw_token_is(token, "{");
        if (is_body || nw_token_is(token, ";"))
            return nw_token_skip(token);
    }
    fail_at(source, begin, "a definition with no end");
}

static void declare_enumerators(nw_source *source, nw_definition *definition) {
    const nw_token *token = nw_definition_body(definition);
    for (; token && !nw_token_is(token, "}"); token = nw_token_skip(token))
        if (strchr("{,", *token[-1].text))
            declare(source, (nw_symbol){token, definition, .is_enumerator = true});
}

/* Its name is the last one outside brackets, before any initializer. */
static const nw_token *read_declaration(nw_source *source, const nw_token *begin) {
    nw_definition *definition = define(source, begin, declaration_end(source, begin));
    const nw_token *name = NULL;
    for (const nw_token *token = begin; token < definition->end && !nw_token_is(token, "=");
         token = nw_token_skip(token)) {
        if (nw_token_is(token, "enum"))
            declare_enumerators(source, definition);
        else if (isalpha((unsigned char)*token->text))
            name = token;
    }
    if (name)
        declare(source, (nw_symbol){name, definition, .is_enumerator = false});
    return definition->end;
}

/* False if the name was there already. */
static bool add_name(nw_job *job, nw_names *names, const char *name) {
    NW_FOR_EACH (other, *names)
        if (strcmp(*other, name) == 0)
            return false;
    NW_PUSH(job, *names, name);
    return true;
}

static const nw_token *read_directive(nw_source *source, const nw_token *begin) {
    const nw_token *end = begin + 1;
    while (end->length > 0 && !end->starts_line)
        end++;
    const nw_token *operand = begin + 2;
    if (nw_token_is(begin + 1, "define")) {
        declare(source, (nw_symbol){operand, define(source, begin, end), .is_enumerator = false});
    } else if (nw_token_is(begin + 1, "ifdef") && nw_token_is(end + 1, "define")) {
        const nw_token *name = end + 2;
        while (end->length > 0 && !nw_token_is(end - 1, "endif"))
            end++;
        declare(source, (nw_symbol){name, define(source, begin, end), .is_enumerator = false});
    } else if (nw_token_is(begin + 1, "include")) {
        const char *name = operand->text + 1;
        name = nw_format(source->job, "%.*s", (int)strcspn(name, "\">"), name);
        if (nw_token_is(operand, "<"))
            add_name(source->job, &source->system_headers, name);
        else
            nw_source_read(source, name);
    } else if (!nw_token_is(begin + 1, "endif") || end->length > 0) {
        fail_at(source, begin, "a directive that cannot be copied");
    }
    return end;
}

/* A line comment speaks to a tool, and is of no use to a reader of generated code. */
static const char *without_line_comments(nw_job *job, const char *text) {
    nw_text kept = nw_text_new(job);
    for (const char *comment; (comment = strstr(text, "// ")) != NULL;) {
        const char *end = comment;
        while (end > text && end[-1] == ' ')
            end--;
        end -= end > text && end[-1] == '\n';
        nw_text_append(&kept, text, (size_t)(end - text));
        text = comment + strcspn(comment, "\n");
    }
    nw_text_print(&kept, "%s", text);
    return kept.chars;
}

void nw_source_read(nw_source *source, const char *path) {
    enum { GUARD_TOKENS = 6 }; /* #ifndef NAME #define NAME */
    nw_job *job = source->job;
    if (strcmp(path, "kernel/simd/simd.h") == 0)
        path = nw_format(job, "kernel/simd/%s.h", nw_isas[nw_isa_base(source->isa)].name);
    if (strcmp(path, "kernel/simd/integer.h") == 0)
        path = nw_format(job, "kernel/simd/integer/%s.h", nw_isas[source->isa].name);
    if (strcmp(path, "kernel/simd/lean.h") == 0)
        path =
            nw_format(job, "kernel/simd/lean/%s.h",
                      nw_isas[nw_isas[source->isa].lean_run ? source->isa : NW_ISA_PORTABLE].name);
    if (!add_name(job, &source->files, path))
        return;
    const nw_token *token =
        nw_tokenize(job, without_line_comments(job, nw_embedded_text(job, path)));
    if (nw_token_is(token, "#") && nw_token_is(token + 1, "ifndef"))
        token += GUARD_TOKENS;
    while (token->length > 0)
        token = (nw_token_is(token, "#") ? read_directive : read_declaration)(source, token);
}

nw_source *nw_source_new(nw_job *job, nw_isa isa) {
    nw_source *source = NW_NEW(job, nw_source);
    *source = (nw_source){.job = job, .isa = isa};
    return source;
}
