#ifndef NW_LOWER_BUFFERS_H
#define NW_LOWER_BUFFERS_H

#include "program/program.h"

/* Lists the buffers that the ports and steps use, with equal constants as one. A constant that was
 * only read while lowering is thus never stored. */
void nw_collect_buffers(nw_job *job, nw_program *program);

#endif
