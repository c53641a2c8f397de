/* A back end computes some of a model's nodes. Each is one folder of backend/. */
#ifndef NW_PROGRAM_BACKEND_H
#define NW_PROGRAM_BACKEND_H

#include "graph/graph.h"

/* Whose memory a buffer lies in. A program uses at most one device. */
typedef enum { NW_HOST, NW_DEVICE, NW_SPACE_COUNT } nw_space;

struct nw_lowering;
struct nw_method;
struct nw_view;

typedef struct nw_backend {
    const char *name;
    nw_space space;

    /* How it would compute a node, or NULL if it cannot. For a concat, and for a view op whose
     * method has no `lower`, `add_copy` does what views cannot. */
    const struct nw_method *(*method_for)(const nw_node *node);

    /* Adds a step that copies between any two layouts of one shape, in its own memory. */
    void (*add_copy)(struct nw_lowering *lowering, const struct nw_view *from,
                     const struct nw_view *to);
} nw_backend;

#endif
