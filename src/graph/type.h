/* The types of tensors. Shapes are always concrete. */
#ifndef NW_GRAPH_TYPE_H
#define NW_GRAPH_TYPE_H

#include "base/job.h"
#include "kernel/contract.h"

enum { NW_DTYPE_COUNT = NW_BOOL + 1 };

typedef enum { NW_REAL, NW_SIGNED, NW_UNSIGNED, NW_LOGICAL } nw_dtype_kind;

typedef struct {
    const char *name;   /* As NumPy spells it. */
    const char *c_type; /* What generated C calls an element. */
    int size;
    nw_dtype_kind kind;
} nw_dtype_info;

extern const nw_dtype_info nw_dtypes[NW_DTYPE_COUNT];

/* The type's letter in a NumPy file. ml_dtypes saves bfloat16 as 'V', two bytes without a meaning.
 */
char nw_numpy_kind(nw_dtype dtype);

/* Dimensions past the rank are zero, so that shapes compare as bytes. */
typedef struct {
    int rank;
    int dims[NW_MAX_RANK];
} nw_shape;

#define NW_SHAPE(...) ((nw_shape){NW_COUNT_OF(((int[]){__VA_ARGS__})), {__VA_ARGS__}})

typedef struct {
    nw_dtype dtype;
    nw_shape shape;
} nw_type;

/* An integer q stands for (q - zero_point) * scale. A scale of zero means no quantization. */
typedef struct {
    float scale;
    int zero_point;
} nw_quantization;

/* Dense, row-major, and aligned for its elements. */
typedef struct {
    nw_type type;
    const void *data;
} nw_tensor;

/* Narrows a size, count or distance from a file, and fails if it is beyond int. */
int nw_narrow(nw_job *job, int64_t number);

/* Adds a last axis, and fails on a negative size or a rank above NW_MAX_RANK. */
void nw_shape_append(nw_job *job, nw_shape *shape, int64_t size);

/* Fails on more than NW_MAX_ELEMENTS, which no value and no buffer has. */
void nw_shape_check(nw_job *job, const nw_shape *shape);

/* The product of the dimensions from `begin` up to `end`. */
int nw_shape_span(const nw_shape *shape, int begin, int end);
int nw_shape_count(const nw_shape *shape);
bool nw_shape_equal(const nw_shape *a, const nw_shape *b);

/* With leading ones, up to the given rank. */
nw_shape nw_shape_raise(const nw_shape *shape, int rank);

/* By NumPy's rule. Fails if the two do not agree. */
nw_shape nw_shape_broadcast(nw_job *job, const nw_shape *a, const nw_shape *b);

size_t nw_type_bytes(const nw_type *type);
bool nw_type_equal(const nw_type *a, const nw_type *b);

/* "1x3x224x224" or "scalar", and "float32[1x3x224x224]". */
const char *nw_shape_text(nw_job *job, const nw_shape *shape);
const char *nw_type_text(nw_job *job, const nw_type *type);

/* An element, converted as a cast would. */
double nw_tensor_real(const nw_tensor *tensor, int index);
int64_t nw_tensor_integer(const nw_tensor *tensor, int index);

/* An element for people to read, and its place, as in "0,3,1". */
const char *nw_element_text(nw_job *job, const nw_tensor *tensor, int index);
const char *nw_position_text(nw_job *job, const nw_shape *shape, int index);

#endif
