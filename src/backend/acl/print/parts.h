/* The writers of each file. */
#ifndef NW_BACKEND_ACL_PRINT_PARTS_H
#define NW_BACKEND_ACL_PRINT_PARTS_H

#include "backend/acl/print/writer.h"
#include "emit/c/header.h"

/* NAME.h and NAME.cpp. */
void nw_acl_print_class(nw_emitter *emitter, const nw_weights *weights);

/* The statements that add each step to `network`. */
void nw_acl_print_steps(nw_writer *writer);

/* NAME_host.cpp, if any step runs on our own kernels. It defines this function. */
#define NW_ACL_HOST_STEPS "$_host_steps"
void nw_acl_print_host(nw_emitter *emitter, const nw_weights *weights);
bool nw_acl_has_host_steps(const nw_program *program);

#endif
