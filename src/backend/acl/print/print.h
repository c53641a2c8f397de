/* Prints a planned program as a C++ class for the Arm Compute Library. See docs/acl.md. */
#ifndef NW_BACKEND_ACL_PRINT_PRINT_H
#define NW_BACKEND_ACL_PRINT_PRINT_H

#include "emit/c/emit.h"

/* The weights always go into a file. The caller commits the files. */
void nw_emit_acl(nw_job *job, const nw_program *program, const nw_emit_options *options,
                 nw_files *files);

#endif
