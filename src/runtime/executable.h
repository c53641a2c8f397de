/* A planned program, loaded: what all its contexts share, and never change. */
#ifndef NW_RUNTIME_EXECUTABLE_H
#define NW_RUNTIME_EXECUTABLE_H

#include "program/program.h"

typedef struct {
    const nw_program *program;
    nw_isa isa;
    const char *weights;
    const nw_device *device; /* NULL where every step is on the host. */
    void *loaded;            /* What its `load` gave. */
} nw_executable;

/* `device` is the user's choice among a back end's devices, or NULL. It fails if this machine
 * cannot run the program. */
const nw_executable *nw_executable_new(nw_job *job, const nw_program *program, const char *device);

#endif
