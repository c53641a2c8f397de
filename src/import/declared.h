/* An input or an output as a file declares it, with sizes that may be open. */
#ifndef NW_IMPORT_DECLARED_H
#define NW_IMPORT_DECLARED_H

#include "import/import.h"

enum { NW_OPEN = -1 };

#define NW_UNDECLARED ((nw_dtype)NW_DTYPE_COUNT)

typedef struct {
    const char *name;
    nw_dtype dtype;
    nw_shape shape;                     /* The rank, or any size, may be NW_OPEN. */
    const char *dim_names[NW_MAX_RANK]; /* Of open sizes, else NULL. */
    nw_quantization quantization;
    bool may_be_quantized; /* Only its readers tell. See nw_quantize_late_feeds(). */
} nw_declared;

typedef NW_LIST(nw_declared) nw_declared_list;

/* What is known of a model before its nodes are built, and so even if that fails. */
struct nw_outline {
    const char *path;
    nw_declared_list inputs, outputs; /* An output's type may be NW_UNDECLARED. */
    bool is_open;                     /* Whether building needs a size or a value that it lacks. */
    int next_output; /* The search for one starts here, since they mostly come in order. */
};

/* Adds a last axis as a file spells it. A size below one is open. The name may be NULL. */
void nw_declare_axis(nw_job *job, nw_declared *declared, int64_t size, const char *name);

/* "1x3x?x?", with `open` for each open size. */
const char *nw_pattern_text(nw_job *job, const nw_shape *shape, const char *open);

/* "float32[?x3]" */
const char *nw_declared_text(nw_job *job, const nw_declared *declared);

/* Whether the shape is the declared one, where that is not open. */
bool nw_shape_admits(const nw_shape *declared, const nw_shape *shape);

#endif
