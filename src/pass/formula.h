/* Float32 arithmetic read back as formulas, whatever its association and order of operands.
 *
 * Only values with a single reader are opened, so a rule may absorb all that a formula covers. Each
 * function opens a bounded number of nodes, which keeps a sweep linear. */
#ifndef NW_PASS_FORMULA_H
#define NW_PASS_FORMULA_H

#include "graph/ops.h"

enum { NW_MAX_PARTS = 8, NW_MAX_DEGREE = 3 };

typedef struct {
    nw_value *value;
    bool inverse; /* It divides a product, or is subtracted from a sum. */
} nw_part;

/* The factors of a product or the terms of a sum, times a coefficient. */
typedef struct {
    double coefficient;
    int count;
    nw_part parts[NW_MAX_PARTS];
} nw_parts;

/* These three open the given value however many readers it has. */
nw_parts nw_factors(nw_value *value);
nw_parts nw_terms(nw_value *value);

/* slope * base + offset. */
typedef struct {
    nw_value *base;
    double slope, offset;
} nw_line;

nw_line nw_line_of_root(nw_value *value);

nw_line nw_line_of(nw_value *value);

/* The coefficient of each power. */
typedef struct {
    double of[NW_MAX_DEGREE + 1];
} nw_polynomial;

bool nw_match_polynomial(const nw_value *value, const nw_value *x, nw_polynomial *polynomial);

/* Takes out one such part, if there is one. */
bool nw_parts_remove(nw_parts *parts, nw_part part);

/* x times the factors, and x plus the terms. */
nw_value *nw_apply_factors(nw_graph *graph, nw_value *x, const nw_parts *factors);
nw_value *nw_apply_terms(nw_graph *graph, nw_value *x, const nw_parts *terms);

#endif
