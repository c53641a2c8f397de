/* Checking a source node's operands, as the operators of every format do. */
#ifndef NW_IMPORT_OPERANDS_H
#define NW_IMPORT_OPERANDS_H

#include "base/text.h"
#include "graph/graph.h"

typedef NW_LIST(int64_t) nw_integers;

/* Fail unless the condition holds: for a node that breaks its format's rules, and for one that we
 * lack. The first takes a clause, and the second the name of a feature. */
#define NW_VALID(job, condition, ...)                                                              \
    ((condition) ? (void)0 : nw_invalid(job, nw_format(job, __VA_ARGS__)))
#define NW_SUPPORTED(job, condition, ...)                                                          \
    ((condition) ? (void)0 : nw_unsupported(job, nw_format(job, __VA_ARGS__)))

_Noreturn void nw_invalid(nw_job *job, const char *cause);
_Noreturn void nw_unsupported(nw_job *job, const char *feature);

/* A value that decides a shape. If it is not constant, the error names the --const to add. */
nw_tensor nw_known(nw_graph *graph, nw_value *value, const char *name);
nw_integers nw_known_ints(nw_graph *graph, nw_value *value, const char *name);

/* Checked. Negative axes count from the end. */
int nw_axis(nw_job *job, int64_t axis, int rank);
nw_shape nw_shape_of(nw_job *job, nw_integers sizes);

/* Adds the axes of `from`, from `begin` up to `end`. */
void nw_append_axes(nw_job *job, nw_shape *shape, const nw_shape *from, int begin, int end);

/* Returns the rank, and fails if it is lower. */
int nw_rank_from(nw_job *job, const nw_value *x, int least);

#endif
