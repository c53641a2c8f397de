/* A back end computes some of a model's nodes. Each is one folder of backend/. */
#ifndef NW_PROGRAM_BACKEND_H
#define NW_PROGRAM_BACKEND_H

#include "graph/graph.h"
#include "kernel/list.h"
#include "program/target.h"

/* Whose memory a buffer lies in. A program uses at most one device. */
typedef enum { NW_HOST, NW_DEVICE, NW_SPACE_COUNT } nw_space;

struct nw_lowering;
struct nw_method;
struct nw_program;
struct nw_step;
struct nw_view;

/* Statuses beside those of kernel/contract.h. Generated code returns the first two as well. */
enum {
    NW_CUSTOM_FAILED = 1 << 1,
    NW_TOO_MANY_TURNS = 1 << 2,
    NW_DEVICE_FAILED = 1 << 8,
    NW_GUARD_TRIPPED = 1 << 9
};

/* A step that is ready to run. Its call holds the addresses of the operands that are on the host.
 */
typedef struct {
    nw_kernel *run;
    const void *state;
} nw_action;

/* The memory of a back end that has its own. All is freed with the job, and what has a job fails
 * through it. */
typedef struct {
    /* Fails unless this device is there. `choice` is the user's, or NULL for the default. */
    void (*require)(nw_job *job, const char *choice);

    /* Once for a program: builds its kernels and uploads its weights. */
    void *(*load)(nw_job *job, const struct nw_program *program, const char *choice);

    /* Once for each context: makes an arena. Sessions may run on different threads. */
    void *(*open)(nw_job *job, void *loaded);

    /* Steps may return before they are done, but for a transfer to the host. This returns their
     * status when all are. */
    int (*wait)(void *session);

    /* The cause of the last NW_DEVICE_FAILED. */
    const char *(*failure)(void *session);

    /* Copies the parameters of one of its own kernels, and all that they point at, into a job. */
    const void *(*copy_params)(nw_job *job, const void *params);
} nw_device;

typedef struct nw_backend {
    const char *name;
    nw_space space;

    /* How it would compute a node. Only a device may give NULL, if it cannot. For a concat or a
     * view op whose method makes no steps, `add_copy` does what views cannot. */
    const struct nw_method *(*method_for)(const nw_node *node);

    /* Adds a step that copies between any two layouts of one shape, in its own memory. */
    void (*add_copy)(struct nw_lowering *lowering, const struct nw_view *from,
                     const struct nw_view *to);

    /* For a step of its own, which may be a transfer. The host has no session. NULL where it only
     * writes source code. */
    nw_action (*bind)(nw_job *job, void *session, const struct nw_step *step, nw_isa isa);

    const nw_device *device;
} nw_backend;

#endif
