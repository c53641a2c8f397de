/* The text of the kernels for one instruction set, split into top-level definitions. It keeps to
 * the part of C that kernel/contract.h describes. */
#ifndef NW_EMIT_C_SOURCE_H
#define NW_EMIT_C_SOURCE_H

#include "base/list.h"
#include "base/table.h"
#include "emit/c/token.h"
#include "program/target.h"

/* A function, a type, a constant or a macro. */
typedef struct {
    const nw_token *begin, *end;
    bool used, printed;
} nw_definition;

typedef struct {
    const nw_token *token; /* Where it is declared. */
    nw_definition *definition;
    bool is_enumerator;
    bool used;
} nw_symbol;

typedef struct {
    nw_job *job;
    nw_isa isa;
    bool is_for_cxx;
    nw_names files, system_headers;
    NW_LIST(nw_definition *) definitions; /* Each comes after those that it needs. */
    nw_table symbols;
} nw_source;

nw_source *nw_source_new(nw_job *job, nw_isa isa);

/* Adds a file and those that it includes, each once. */
void nw_source_read(nw_source *source, const char *path);

/* NULL unless the token names something that the source defines. */
nw_symbol *nw_source_symbol(const nw_source *source, const nw_token *token);

/* The value of a number, an enumerator, or a macro that stands for one of those. */
long nw_source_integer(const nw_source *source, const nw_token *token);

/* The first token inside a definition's braces, or NULL if it has none. */
const nw_token *nw_definition_body(const nw_definition *definition);

#endif
