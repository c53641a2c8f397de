#include "emit/c/token.h"

#include "base/list.h"

#include <ctype.h>
#include <string.h>

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static const char *skip_comment(const char *at) {
    const char *close = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    return close ? close + 2 : at;
}

static const char *skip_space(const char *at, bool *saw_newline) {
    for (;;) {
        if (at[0] == '\\' && at[1] == '\n')
            at += 2;
        else if (isspace((unsigned char)*at))
            *saw_newline |= *at++ == '\n';
        else if (skip_comment(at) != at)
            at = skip_comment(at);
        else
            return at;
    }
}

static const char *skip_token(const char *at) {
    char first = *at++;
    if (first == '"' || first == '\'') {
        while (*at && *at != first)
            at += at[0] == '\\' && at[1] ? 2 : 1;
        return *at ? at + 1 : at;
    }
    while (is_word_character(first) && is_word_character(*at))
        at++;
    return at;
}

static const char *skip_trailing_comment(const char *at) {
    const char *end = skip_comment(at + strspn(at, " "));
    return *end == '\n' ? end : at;
}

nw_token nw_token_at(const char *text) {
    nw_token token = {.begin = text};
    token.text = skip_space(text, &token.starts_line);
    const char *end = *token.text ? skip_token(token.text) : token.text;
    token.length = (int)(end - token.text);
    token.end = skip_trailing_comment(end);
    return token;
}

const nw_token *nw_tokenize(nw_job *job, const char *text) {
    NW_LIST(nw_token) tokens = {0};
    for (nw_token token = nw_token_at(text);; token = nw_token_at(token.end)) {
        token.starts_line |= tokens.count == 0;
        NW_PUSH(job, tokens, token);
        if (token.length == 0)
            return tokens.items;
    }
}

bool nw_token_is(const nw_token *token, const char *text) {
    return strncmp(token->text, text, (size_t)token->length) == 0 && text[token->length] == '\0';
}

const nw_token *nw_token_skip(const nw_token *token) {
    for (int depth = 0; token->length > 0;) {
        depth += (strchr("([{", *token->text) != NULL) - (strchr(")]}", *token->text) != NULL);
        token++;
        if (depth <= 0)
            break;
    }
    return token;
}
