/* A planned program, loaded: what all its contexts share, and never change. */
#ifndef NW_RUNTIME_EXECUTABLE_H
#define NW_RUNTIME_EXECUTABLE_H

#include "program/program.h"
#include "runtime/pool.h"

typedef struct {
    const nw_program *program; /* Its own copy, with the data of the constants on the host. */
    nw_isa isa;
    const nw_device *device; /* NULL where every step is on the host. */
    void *loaded;            /* What its `load` gave. */
} nw_executable;

/* `device` is the user's choice among a back end's devices, or NULL. It fails if this machine
 * cannot run the program. */
const nw_executable *nw_executable_new(nw_job *job, const nw_program *program, const char *device);

/* The same for one of a model's programs, which share their weights. The first is released last. */
const nw_executable *nw_executable_sharing(nw_job *job, const nw_program *program,
                                           const char *device, nw_weight_pool *pool, bool is_first);

#endif
