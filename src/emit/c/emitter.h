/* What the writers of a model's files share. */
#ifndef NW_EMIT_C_EMITTER_H
#define NW_EMIT_C_EMITTER_H

#include "base/text.h"
#include "emit/c/emit.h"

typedef struct {
    nw_job *job;
    const nw_program *program;
    const nw_emit_options *options;
    nw_files *files;
    nw_names written; /* The paths so far. */
} nw_emitter;

/* The pattern, with the model's name for each $ and that name in capitals for each @. */
const char *nw_named(const nw_emitter *emitter, const char *pattern) __attribute__((format_arg(2)));

/* Starts the file that a pattern names, and refuses to replace the user's or another model's. */
void nw_emit_begin(nw_emitter *emitter, const char *pattern);

/* Starts a C file with the line that marks it as this model's. */
void nw_emit_begin_source(nw_emitter *emitter, const char *pattern);

/* Defines NW_`kind` as what puts a definition in the section NAME_`kind`_SECTION, if there is one.
 * Every function starts with NW_CODE. */
void nw_emit_section_macro(nw_emitter *emitter, const char *kind);

/* Where a view in RAM starts within its block of an instance: the state, or else the arena. */
size_t nw_ram_offset(const nw_emitter *emitter, const nw_view *view);

/* Writes to the current file. The format is also a pattern. */
#define NW_EMIT(emitter, format, ...)                                                              \
    nw_emit_text(emitter, nw_format((emitter)->job, nw_named(emitter, format), __VA_ARGS__))
void nw_emit_pattern(nw_emitter *emitter, const char *pattern);
void nw_emit_text(nw_emitter *emitter, const char *text);

/* Removes the file if an earlier compile of this name left it and this one did not write it.
 * Returns whether there is such a file at all. */
bool nw_emit_remove_stale(nw_emitter *emitter, const char *pattern);

/* Users build every source file in the folder, so none may be left from other options. */
void nw_emit_remove_all_stale(nw_emitter *emitter);

/* The eight bytes that start a file of weights. */
#define NW_WEIGHTS_MAGIC "\x89nnweld\n"

#endif
