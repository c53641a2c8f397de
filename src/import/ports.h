/* A model's inputs and outputs as its file declares them, met with the user's options. The same for
 * every format. */
#ifndef NW_IMPORT_PORTS_H
#define NW_IMPORT_PORTS_H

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
};

/* Adds a last axis as a file spells it. A size below one is open. The name may be NULL. */
void nw_declare_axis(nw_job *job, nw_declared *declared, int64_t size, const char *name);

/* "float32[?x3]" */
const char *nw_declared_text(nw_job *job, const nw_declared *declared);

/* Whether the shape is the declared one, where that is not open. */
bool nw_shape_admits(const nw_shape *declared, const nw_shape *shape);

/* Settles every shape, and returns a value for each input: one of the graph, or a constant. */
nw_value **nw_add_declared_inputs(nw_graph *graph, nw_declared_list inputs,
                                  nw_import_options *options);

/* Once the inputs that may be quantized have their quantization: converts what was
 * given for them. */
void nw_quantize_late_feeds(const nw_graph *graph, nw_import_options *options);

/* Gives a notice if the output is not what the file declares. */
void nw_check_declared_output(nw_job *job, const nw_declared *declared, const nw_type *type);

/* Those that --output names, or else the model's own, and then those of --state. `tensors` are all
 * that the model has. */
nw_names nw_chosen_outputs(nw_job *job, const nw_import_options *options, nw_names own,
                           nw_names tensors);

/* Once they are chosen: adds what the file declares of an output to the outline, if it is there. */
void nw_outline_output(nw_outline *outline, const nw_declared *declared);

#endif
