#include "import/import.h"

#include "base/text.h"
#include "graph/rewrite.h"
#include "import/caffe2/caffe2.h"
#include "import/onnx/onnx.h"
#include "import/source.h"
#include "import/tflite/tflite.h"

#include <string.h>

typedef struct {
    const char *name;
    bool has_params_file;
    bool (*recognizes)(nw_job *job, nw_bytes file);
    void (*import)(nw_graph *graph, nw_bytes file, nw_import_options *options);
} format;

static const format formats[] = {
    {"TFLite", false, nw_tflite_recognizes, nw_tflite_import},
    {"Circle", false, nw_circle_recognizes, nw_tflite_import},
    {"ONNX", false, nw_onnx_recognizes, nw_onnx_import},
    {"Caffe2", true, nw_caffe2_recognizes, nw_caffe2_import},
};

/* What people mistake for a model that we read, by its first bytes. */
static const struct {
    const char *start, *message;
} lookalikes[] = {
    {"version https://git-lfs", "a Git LFS pointer; fetch the model with 'git lfs pull'"},
    {"PK\3\4", "a zip archive, as PyTorch and Keras save; unpack it, or export the model to ONNX"},
    {"\x89HDF", "an HDF5 file, as Keras saves; export the model to ONNX"},
    {"\x1f\x8b", "compressed with gzip; unpack it first"},
    {"\x93NUMPY", "a NumPy array; name the model first, and its inputs after it"},
};

static _Noreturn void refuse_foreign(nw_job *job, nw_bytes file) {
    for (int i = 0; i < NW_COUNT_OF(lookalikes); i++) {
        size_t size = strlen(lookalikes[i].start);
        if (file.size >= size && memcmp(file.data, lookalikes[i].start, size) == 0)
            nw_fail(job, "this is not a model that nnweld reads, but %s", lookalikes[i].message);
    }
    nw_text known = nw_text_new(job);
    for (int i = 0; i < NW_COUNT_OF(formats); i++)
        nw_text_print(&known, "%s%s", i > 0 ? " or " : "", formats[i].name);
    nw_fail(job, "this is not a model that nnweld reads; check the path, or export the model to %s",
            known.chars);
}

static const format *format_of(nw_job *job, nw_bytes file) {
    for (int i = 0; i < NW_COUNT_OF(formats); i++)
        if (formats[i].recognizes(job, file))
            return &formats[i];
    refuse_foreign(job, file);
}

nw_graph *nw_import(nw_job *job, nw_import_options *options) {
    const char *outer_file = job->file;
    nw_bytes file = nw_open_source(job, options->path);
    const format *found = format_of(job, file);
    if (options->params_path && !found->has_params_file)
        nw_fail(job, "%s models name their own weights; leave out --params", found->name);
    nw_graph *graph = nw_graph_new(job);
    found->import(graph, file, options);
    graph->origin = NULL;
    nw_remove_dead_nodes(graph); /* Some were read only for their shapes. */
    job->file = outer_file;
    return graph;
}
