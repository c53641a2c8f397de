/* Gives the same bytes to each reader of the small files: tensors, labels, photos with their EXIF
 * data, a package's manifest and a placement's profile. */
#include "trial.h"

#include "../../cli/image/photo.h"
#include "../../cli/labels.h"
#include "base/shelf.h"
#include "driver/placement/profile.h"
#include "format/json.h"
#include "graph/ops.h"
#include "import/import.h"

#include <string.h>

static const char *shelved(nw_job *job, const nw_bytes *bytes) {
    nw_shelve(job, job->shelf, "input", *bytes);
    return "input";
}

static void read_as_tensor(nw_job *job, void *bytes) {
    nw_tensor tensor = nw_import_tensor(job, shelved(job, bytes));
    nw_duplicate(job, tensor.data, nw_type_bytes(&tensor.type));
    note_outcome(&tensor.type.dtype, sizeof tensor.type.dtype);
}

static void read_as_labels(nw_job *job, void *bytes) { read_labels(job, shelved(job, bytes)); }

static void read_as_photo(nw_job *job, void *argument) {
    const nw_bytes *bytes = argument;
    if (!is_photo(*bytes))
        return;
    photo image = read_photo(job, *bytes);
    ptrdiff_t last = (image.height - 1) * image.row_step + (image.width - 1) * image.column_step;
    nw_duplicate(job, image.first, COLOURS);
    nw_duplicate(job, image.first + last, COLOURS);
}

static void read_as_json(nw_job *job, void *bytes) { nw_json_parse(job, *(const nw_bytes *)bytes); }

/* Of a graph of two nodes, as tests/fuzz/profile.txt is. */
static void read_as_profile(nw_job *job, void *argument) {
    const nw_bytes *bytes = argument;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(4)});
    nw_graph_add_output(graph, "y", nw_unary(graph, NW_FN_EXP, nw_unary(graph, NW_FN_EXP, x)));
    nw_profile profile = nw_profile_new(graph);
    const char *text = memcpy(nw_allocate(job, bytes->size + 1, 1), bytes->data, bytes->size);
    if (nw_profile_parse(text, graph, &profile))
        nw_cheapest_placement(graph, &profile.costs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const readers[])(nw_job * job, void *bytes) = {
        read_as_tensor, read_as_labels, read_as_photo, read_as_json, read_as_profile};
    for (int i = 0; i < NW_COUNT_OF(readers); i++)
        run_trial(readers[i], &(nw_bytes){data, size});
    return 0;
}
