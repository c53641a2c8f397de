#include "import/import.h"

#include "base/text.h"
#include "graph/rewrite.h"
#include "import/caffe/caffe.h"
#include "import/caffe2/caffe2.h"
#include "import/declared.h"
#include "import/lookalike.h"
#include "import/onnx/onnx.h"
#include "import/source.h"
#include "import/specialize.h"
#include "import/state.h"
#include "import/tflite/tflite.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    bool has_params_file;
    bool (*recognizes)(nw_job *job, nw_bytes file);
    void (*import)(nw_graph *graph, nw_bytes file, nw_import_options *options);
    void (*list_operators)(nw_job *job, nw_catalog *catalog);
} format;

static const format formats[] = {
    {"TFLite", false, nw_tflite_recognizes, nw_tflite_import, nw_tflite_list},
    {"Circle", false, nw_circle_recognizes, nw_tflite_import, nw_tflite_list},
    {"ONNX", false, nw_onnx_recognizes, nw_onnx_import, nw_onnx_list},
    {"Caffe", true, nw_caffe_recognizes, nw_caffe_import, nw_caffe_list},
    {"Caffe2", true, nw_caffe2_recognizes, nw_caffe2_import, nw_caffe2_list},
};

static _Noreturn void refuse_foreign(nw_job *job, nw_bytes file) {
    nw_refuse_lookalike(job, file, NW_WANTS_MODEL);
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

typedef struct {
    const format *format;
    nw_bytes file;
    nw_import_options *options;
} reading;

static void read_model(nw_graph *graph, void *context) {
    const reading *self = context;
    self->format->import(graph, self->file, self->options);
}

/* A SavedModel's folder stands for its file, so that the refusal says what it is. */
static const char *model_file(nw_job *job, const char *given) {
    const char *inner = nw_format(job, "%s/saved_model.pb", given);
    return nw_has_companion(job, given, inner) ? inner : nw_nnpackage_model(job, given);
}

nw_graph *nw_import(nw_job *job, nw_import_options *options) {
    const char *outer_file = job->file;
    const char *path = model_file(job, options->path);
    if (options->outline)
        options->outline->path = path;
    nw_bytes file = nw_open_source(job, path);
    const format *found = format_of(job, file);
    if (options->params_path && !found->has_params_file)
        nw_fail(job, "%s models name their own weights; leave out --params", found->name);
    nw_graph *graph = nw_specialize(job, options, read_model, &(reading){found, file, options});
    nw_tie_states(graph, options);
    graph->origin = NULL;
    nw_remove_dead_nodes(graph); /* Some were read only for their shapes. */
    job->file = outer_file;
    return graph;
}

nw_feed *nw_feed_for(const nw_import_options *options, const char *input) {
    return nw_table_get(&options->feeds_by_input, input, strlen(input));
}

nw_names nw_format_names(nw_job *job) {
    nw_names names = {0};
    for (int i = 0; i < NW_COUNT_OF(formats); i++)
        NW_PUSH(job, names, formats[i].name);
    return names;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const nw_catalog_entry *)a)->name, ((const nw_catalog_entry *)b)->name);
}

nw_catalog nw_catalog_of(nw_job *job, int place) {
    nw_catalog catalog = {0};
    formats[place].list_operators(job, &catalog);
    qsort(catalog.items, (size_t)catalog.count, sizeof *catalog.items, compare_entries);
    return catalog;
}
