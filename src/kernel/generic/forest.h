/* Decision trees, all in one table of int32 words.
 *
 * The table starts with the place of each tree's root, and goes on with entries: a code, a link,
 * and a number of the data's type. A link counts words from its own entry, and only leads forward.
 * - A test's code is its feature, above a bit for each outcome of comparing that with the number.
 *   On an outcome whose bit is set it follows the link, and else goes on to the next entry.
 * - A vote's code is -1 - its target, and its number is the weight. A link of zero ends the tree.
 *   A vote for the target past the last one abstains. */
#ifndef NW_KERNEL_GENERIC_FOREST_H
#define NW_KERNEL_GENERIC_FOREST_H

#include "kernel/contract.h"
#include "kernel/function.h"

#include <math.h>
#include <string.h>

#define NW_OUTCOME_BITS 4

typedef struct {
    int32_t wide;        /* The numbers are float64, not float32. */
    nw_function combine; /* NW_FN_ADD, NW_FN_MIN or NW_FN_MAX. */
    int32_t features, targets, trees;
} nw_forest_params;

static inline double nw_forest_load(int wide, const void *numbers, ptrdiff_t at) {
    double number;
    float narrow;
    if (wide) {
        memcpy(&number, (const char *)numbers + at * 8, sizeof number);
        return number;
    }
    memcpy(&narrow, (const char *)numbers + at * 4, sizeof narrow);
    return narrow;
}

static inline void nw_forest_store(int wide, void *numbers, ptrdiff_t at, double number) {
    if (wide)
        ((double *)numbers)[at] = number;
    else
        ((float *)numbers)[at] = (float)number;
}

/* The first vote from this entry on. The outcomes are below, equal, above and NaN. */
static inline const int32_t *nw_forest_descend(int wide, const int32_t *entry, const void *row) {
    while (entry[0] >= 0) {
        double x = nw_forest_load(wide, row, entry[0] >> NW_OUTCOME_BITS);
        double threshold = nw_forest_load(wide, entry + 2, 0);
        int outcome = (x >= threshold) + (x > threshold) + 3 * (isnan(x) != 0);
        entry += entry[0] >> outcome & 1 ? entry[1] : 3 + wide;
    }
    return entry;
}

static inline void nw_forest_vote(const nw_forest_params *p, const int32_t *vote, void *scores) {
    int32_t target = -1 - vote[0];
    if (target == p->targets)
        return;
    double score = nw_forest_load(p->wide, scores, target);
    double weight = nw_forest_load(p->wide, vote + 2, 0);
    if (p->combine == NW_FN_ADD)
        nw_forest_store(p->wide, scores, target, score + weight);
    else if (isnan(score) || (weight < score) == (p->combine == NW_FN_MIN))
        nw_forest_store(p->wide, scores, target, weight);
}

static inline void nw_forest_walk(const nw_forest_params *p, const int32_t *entry, const void *row,
                                  void *scores) {
    for (;; entry += entry[1]) {
        /* A loop for each type, with no choice left in it. */
        entry = p->wide ? nw_forest_descend(1, entry, row) : nw_forest_descend(0, entry, row);
        nw_forest_vote(p, entry, scores);
        if (entry[1] == 0)
            return;
    }
}

/* An item is a row. A target that gets no vote is zero. */
static inline int nw_forest_any(const nw_forest_params *p, const nw_call *call) {
    const int32_t *table = (const int32_t *)call->in[1];
    ptrdiff_t size = p->wide ? 8 : 4;
    int sums = p->combine == NW_FN_ADD;
    for (int32_t item = call->begin; item < call->end; item++) {
        const void *row = (const char *)call->in[0] + size * item * p->features;
        void *scores = (char *)call->out[0] + size * item * p->targets;
        for (int32_t target = 0; target < p->targets; target++)
            nw_forest_store(p->wide, scores, target, sums ? 0 : NAN);
        for (int32_t tree = 0; tree < p->trees; tree++)
            nw_forest_walk(p, table + table[tree], row, scores);
        for (int32_t target = 0; !sums && target < p->targets; target++)
            if (isnan(nw_forest_load(p->wide, scores, target)))
                nw_forest_store(p->wide, scores, target, 0);
    }
    return NW_DONE;
}

#endif
