/* Repeating a body, as a loop in the graph or turn by turn. Loop and Scan are both made of this. */
#ifndef NW_IMPORT_ONNX_REPEAT_H
#define NW_IMPORT_ONNX_REPEAT_H

#include "import/onnx/operator.h"

typedef struct {
    nw_value *index;     /* From zero, an int64 of rank 0. */
    nw_value *condition; /* Whether this turn happens, a bool of rank 0. */
    const nw_onnx_item *carried;
} nw_onnx_turn;

typedef struct {
    nw_onnx_call *call;
    nw_value *limit; /* Of turns, an int64 of rank 0. NULL for none. */
    int carried_count, scan_count;

    /* Builds a turn, and returns what it carries and then its scan outputs. It may replace the
     * condition, which it finds true. */
    const nw_onnx_item *(*body)(nw_onnx_call *call, nw_onnx_turn *turn, void *context);
    void *context;
} nw_onnx_repetition;

/* Returns what the last turn carries, and then each scan output of all turns on a new first axis.
 */
nw_onnx_item *nw_onnx_repeat(const nw_onnx_repetition *spec, nw_value *condition,
                             const nw_onnx_item *carried);

#endif
