/* Prints a planned program as dependency-free C. */
#ifndef NW_EMIT_C_EMIT_H
#define NW_EMIT_C_EMIT_H

#include "base/files.h"
#include "program/program.h"

typedef struct {
    const char *folder;
    const char *name;  /* Starts every file's name and every public identifier. */
    bool weights_file; /* NAME.weights, in place of embedded weights. */
    bool with_main;
} nw_emit_options;

/* The caller commits the files. */
void nw_emit_c(nw_job *job, const nw_program *program, const nw_emit_options *options,
               nw_files *files);

#endif
