#include "emit/c/excerpt.h"

#include "base/text.h"

#include <string.h>

/* One pass over the definitions in use. It prints them, and marks what they name. */
typedef struct {
    nw_source *source;
    nw_text text;
    const nw_token *first; /* Of the definition in hand. */
    bool found_more;
} excerpt;

static void mark(excerpt *pass, const nw_token *token) {
    nw_symbol *symbol = nw_source_symbol(pass->source, token);
    if (!symbol || symbol->used || symbol->token == token)
        return;
    symbol->used = symbol->definition->used = pass->found_more = true;
}

static void copy_token(excerpt *pass, const nw_token *token) {
    const char *begin = token == pass->first ? token->text : token->begin;
    nw_text_append(&pass->text, begin, (size_t)(token->end - begin));
    mark(pass, token);
}

static bool is_label(const nw_token *token) {
    return nw_token_is(token, "case") || nw_token_is(token, "default");
}

static const nw_token *label_end(const nw_token *label) {
    while (label->length > 0 && !nw_token_is(label, ":"))
        label++;
    return nw_token_skip(label);
}

/* A zero needs no name: it is what a field holds when an initializer leaves it out. */
static bool can_be_selected(const nw_source *source, const nw_token *label) {
    const nw_symbol *symbol = nw_source_symbol(source, label + 1);
    return !symbol || !symbol->is_enumerator || !nw_token_is(label + 2, ":") || symbol->used ||
           nw_source_integer(source, label + 1) == 0;
}

static void copy_tokens(excerpt *pass, const nw_token *begin, const nw_token *end);

/* From the first label of a switch up to its closing brace. */
static void copy_arms(excerpt *pass, const nw_token *token, const nw_token *close) {
    bool has_default = false;
    bool has_gap = false;
    while (token < close) {
        bool wanted = false;
        for (; is_label(token); token = label_end(token)) {
            has_default |= nw_token_is(token, "default");
            if (can_be_selected(pass->source, token)) {
                copy_tokens(pass, token, label_end(token));
                wanted = true;
            } else {
                has_gap = true;
            }
        }
        const nw_token *statements = token;
        while (token < close && !is_label(token))
            token = nw_token_skip(token);
        if (wanted)
            copy_tokens(pass, statements, token);
    }
    /* Compilers warn of a switch that misses an enumerator. */
    if (has_gap && !has_default)
        nw_text_print(&pass->text, "%.*sdefault: break;", (int)strspn(close->begin, "\n \\"),
                      close->begin);
}

static void copy_tokens(excerpt *pass, const nw_token *begin, const nw_token *end) {
    for (const nw_token *token = begin; token < end; token++) {
        const nw_token *open = nw_token_is(token, "switch") ? nw_token_skip(token + 1) : NULL;
        if (open && nw_token_is(open, "{") && is_label(open + 1)) {
            copy_token(pass, token);
            copy_tokens(pass, token + 1, open + 1);
            token = nw_token_skip(open) - 1;
            copy_arms(pass, open + 1, token);
        }
        copy_token(pass, token);
    }
}

/* A definition's own comment is what follows the last blank line before it. With no such line, it
 * stays next to the definition before, if that was kept. */
static void copy_definition(excerpt *pass, const nw_definition *definition, bool joins) {
    const nw_token *first = definition->begin;
    const char *comment = first->begin + (*first->begin == '\n');
    for (const char *at = comment; at < first->text; at++) {
        if (at[0] == '\n' && at[-1] == '\n') {
            comment = at + 1;
            joins = false;
        }
    }
    nw_text_print(&pass->text, "%s%.*s", joins ? "" : "\n", (int)(first->text - comment), comment);
    if (nw_token_is(first, "static") && nw_token_is(definition->end - 1, "}"))
        nw_text_print(&pass->text, "NW_CODE ");
    pass->first = first;
    copy_tokens(pass, first, definition->end);
    nw_text_print(&pass->text, "\n");
}

const char *nw_excerpt(nw_source *source, const char *code) {
    excerpt pass = {.source = source};
    for (nw_token token = nw_token_at(code); token.length > 0; token = nw_token_at(token.end))
        mark(&pass, &token);
    do {
        pass = (excerpt){.source = source, .text = nw_text_new(source->job)};
        nw_definition *const *all = source->definitions.items;
        for (int i = 0; i < source->definitions.count; i++)
            if (all[i]->used && !all[i]->printed)
                copy_definition(&pass, all[i], i > 0 && all[i - 1]->used);
    } while (pass.found_more);
    NW_FOR_EACH (definition, source->definitions)
        (*definition)->printed = (*definition)->used;
    return pass.text.chars;
}
