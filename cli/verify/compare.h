/* When two tensors agree. */
#ifndef NW_CLI_VERIFY_COMPARE_H
#define NW_CLI_VERIFY_COMPARE_H

#include "graph/graph.h"

typedef NW_LIST(nw_tensor) tensors;

typedef struct {
    nw_tensor got, want;
    double error;   /* The largest. Infinite where a NaN or an infinity is not matched. */
    double allowed; /* For each element. */
    int worst;      /* The element that has that error. */
    int wrong;      /* How many have more than is allowed. */
    int unequal;    /* How many have any. */
} difference;

bool is_real(nw_dtype dtype);

/* The largest finite distance of an element from `zero`. */
double magnitude(const nw_tensor *tensor, double zero);

/* Reals may differ by `tolerance` times the magnitude that is wanted, and integers by `steps`. */
difference compare(nw_tensor got, nw_tensor want, double tolerance, double steps);

bool has_same_type(const difference *found);
bool agrees(const difference *found);

/* It suits the coarsest type of real that the graph computes in. */
double default_tolerance(const nw_graph *graph);

/* How many elements lie clear of both the least and the greatest. A saturated tensor has none. */
int count_telling(const nw_tensor *tensor, double tolerance);

#endif
