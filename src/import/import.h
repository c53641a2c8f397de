/* From a model file to a graph with concrete shapes. */
#ifndef NW_IMPORT_IMPORT_H
#define NW_IMPORT_IMPORT_H

#include "base/os.h"
#include "base/table.h"
#include "graph/custom.h"

typedef struct {
    const char *input;
    nw_shape shape;
} nw_fixed_shape;

typedef struct {
    const char *name;
    int size;
} nw_fixed_dim;

typedef struct nw_adapter nw_adapter; /* See feed.h. */

/* A tensor that the user gave for an input. */
typedef struct {
    const char *input; /* NULL: the next in the model's order. Importing fills it in. */
    const char *file;  /* For messages. */
    nw_tensor tensor;

    nw_adapter *adapter; /* Makes the tensor from the content, while importing. May be NULL. */
    nw_bytes content;
    const void *decoded; /* What the adapter keeps between its calls. */
} nw_feed;

/* An output that is the value of an input in the next run. */
typedef struct {
    const char *output, *input;
} nw_feedback;

typedef struct nw_outline nw_outline;

typedef struct {
    const char *path;
    const char *params_path;        /* --params, or NULL. */
    NW_LIST(nw_fixed_shape) shapes; /* --shape */
    NW_LIST(nw_fixed_dim) dims;     /* --dim */
    NW_LIST(nw_feed) constants;     /* --const: these stop being inputs. */
    NW_LIST(nw_feed) feeds;         /* They settle open shapes, and must fit their inputs. */
    nw_names outputs;               /* --output */
    NW_LIST(nw_feedback) states;    /* --state */
    const nw_custom_operator *operators;
    nw_outline *outline;     /* Filled in as importing goes, if it is set. See declared.h. */
    nw_table feeds_by_input; /* Set by importing. */
} nw_import_options;

/* The format is told from the content. An option that matches nothing in the model is an error.
 * A feed whose value decides a shape is moved among the constants. */
nw_graph *nw_import(nw_job *job, nw_import_options *options);

/* After importing, what the user gave for an input. NULL if nothing. */
nw_feed *nw_feed_for(const nw_import_options *options, const char *input);

/* Reads a .npy file or an ONNX tensor, told apart by content. */
nw_tensor nw_import_tensor(nw_job *job, const char *path);

#endif
