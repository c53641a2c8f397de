/* What the operators of ai.onnx.ml share. */
#ifndef NW_IMPORT_ONNX_OPERATORS_CLASSICAL_H
#define NW_IMPORT_ONNX_OPERATORS_CLASSICAL_H

#include "import/onnx/operator.h"

/* In the order of TreeEnsemble's codes. */
typedef enum {
    NW_POST_NONE,
    NW_POST_SOFTMAX,
    NW_POST_LOGISTIC,
    NW_POST_SOFTMAX_ZERO,
    NW_POST_PROBIT
} nw_post_transform;

/* Fails if the node has this attribute of strings. */
void nw_ml_refuse_strings(nw_onnx_call *call, const char *name);

/* An attribute of floats, integers or a tensor, as a constant of rank 1. NULL if absent or empty.
 */
nw_value *nw_ml_list(nw_onnx_call *call, const char *name, nw_onnx_attribute_type type);

/* The same, but it must be there, and have `count` elements unless that is NW_ANY_COUNT. */
enum { NW_ANY_COUNT = -1 };
nw_value *nw_ml_required(nw_onnx_call *call, const char *name, nw_onnx_attribute_type type,
                         int64_t count);

/* An input as [rows, features]. A vector is one row. */
nw_value *nw_ml_rows(const nw_onnx_call *call, nw_value *x, nw_dtype dtype);

nw_post_transform nw_ml_post_transform(nw_onnx_call *call);
nw_value *nw_ml_transform(nw_graph *graph, nw_value *scores, nw_post_transform transform);

/* A classifier's labels, from the attribute of this name. */
nw_value *nw_ml_labels(nw_onnx_call *call, const char *name);

/* For each row, the label of the first highest score. Or the second label where the one score is
 * above the threshold, and else the first. */
nw_value *nw_ml_best_label(nw_graph *graph, nw_value *labels, nw_value *scores);
nw_value *nw_ml_binary_label(nw_graph *graph, nw_value *labels, nw_value *score, double threshold);

/* The two columns that onnxruntime makes of one score: [1 - p, p] of a probability, and else
 * [-s, s], to which it applies no transform but the logistic one. */
nw_value *nw_ml_both_scores(const nw_onnx_call *call, nw_value *score, bool is_probability,
                            nw_post_transform transform);

/* Returns the labels, and makes the scores the second output. */
nw_value *nw_ml_classified(nw_onnx_call *call, nw_value *labels, nw_value *scores);

#endif
