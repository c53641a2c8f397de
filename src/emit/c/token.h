/* C text as tokens, each with the spaces and comments around it, so that any run of them can be
 * left out and the rest printed as it was. */
#ifndef NW_EMIT_C_TOKEN_H
#define NW_EMIT_C_TOKEN_H

#include "base/job.h"

typedef struct {
    const char *text;
    int length;        /* Zero in the token that ends the text. */
    const char *begin; /* Of the spaces and comments that lead up to it. */
    const char *end;   /* Of the comment that follows it on its line, or else of its text. */
    bool starts_line;
} nw_token;

/* A token is a name, a number, a literal, or one character of punctuation. */
const nw_token *nw_tokenize(nw_job *job, const char *text);

/* The first token alone, for a text that is too long to keep them all. The next is at its end. */
nw_token nw_token_at(const char *text);

bool nw_token_is(const nw_token *token, const char *text);

/* The token after this one, or after the bracket that closes it. */
const nw_token *nw_token_skip(const nw_token *token);

#endif
