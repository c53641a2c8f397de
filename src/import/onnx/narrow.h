/* The element types of eight bits and fewer that no kernel knows. A wider type carries each of them
 * exactly, and only the importer remembers which values stand for one. */
#ifndef NW_IMPORT_ONNX_NARROW_H
#define NW_IMPORT_ONNX_NARROW_H

#include "base/table.h"
#include "graph/graph.h"

/* What a real type keeps codes for. */
typedef enum {
    NW_ONLY_NUMBERS,
    NW_NAN_AT_THE_TOP,
    NW_NAN_FOR_MINUS_ZERO,
    NW_INFINITY_AND_NAN,
    NW_ONLY_EXPONENTS /* With no sign and no zero, and NaN at the top. */
} nw_narrow_codes;

typedef struct {
    const char *name;
    int bits;
    nw_dtype carrier;
    double lowest, highest;
    int fraction_bits, bias;
    nw_narrow_codes codes;
} nw_narrow_type;

/* From a TensorProto.DataType. NULL for any other. */
const nw_narrow_type *nw_find_narrow_type(int64_t code);

/* The first element lies in the low bits of the first byte. */
nw_tensor nw_unpack_narrow(nw_job *job, const nw_narrow_type *type, nw_shape shape,
                           const uint8_t *packed);

typedef enum { NW_EXPONENT_UP, NW_EXPONENT_DOWN, NW_EXPONENT_NEAREST } nw_exponent_rounding;

/* The nearest value of the type, in its carrier. Integers that do not saturate wrap around. */
nw_value *nw_round_to_narrow(nw_graph *graph, nw_value *x, const nw_narrow_type *type,
                             bool saturates, nw_exponent_rounding rounding);

/* `marks` remembers what values stand for, where a type of NULL is the value's own. A value keeps
 * its first mark. */
nw_value *nw_mark_narrow(nw_job *job, nw_table *marks, nw_value *value, const nw_narrow_type *type);
const nw_narrow_type *nw_narrow_type_of(const nw_table *marks, const nw_value *value);

#endif
