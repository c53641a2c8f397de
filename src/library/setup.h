/* What models are read with, beyond options. */
#ifndef NW_LIBRARY_SETUP_H
#define NW_LIBRARY_SETUP_H

#include "base/shelf.h"
#include "driver/request.h"
#include "nnweld.h"

struct nnweld_setup {
    nnweld_listener *listener;
    void *user;
    nw_shelf shelf;
    nw_custom_operator *operators; /* The newest first. */

    /* Only the command sets these. */
    void (*on_progress)(const char *stage);
    nw_adapter *adapter;
};

/* A copy that lasts until the job is released. `given` may be NULL. */
nnweld_setup *nw_setup_copy(nw_job *job, const nnweld_setup *given);

/* A request with no options yet, whose job reads with the setup. */
nw_request nw_request_with(nw_job *job, nnweld_setup *setup, const char *path);

#endif
