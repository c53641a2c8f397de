/* nnweld_read_outline(): what a file declares, improved by a trial import where that succeeds. */
#include "driver/reading.h"
#include "import/declared.h"
#include "library/call.h"
#include "library/setup.h"

typedef struct {
    const nnweld_setup *setup;
    const char *path;
    const char *const *options;
    nnweld_outline_reader *reader;
    void *user;
    nw_import_options import;
    const nw_graph *graph;
} outlining;

static void import_model(nw_job *job, void *argument) {
    outlining *call = argument;
    call->graph = nw_import(job, &call->import);
}

/* The sizes that were computed hold for every run, unless one was assumed or the data sets it. */
static void learn_output(nw_declared *output, const nw_port *port, bool has_fixed_shape) {
    const nw_type *type = &port->value->type;
    if (has_fixed_shape || output->shape.rank == NW_OPEN) {
        *output = (nw_declared){output->name, .shape = type->shape};
        for (int axis = 0; !has_fixed_shape && axis < type->shape.rank; axis++)
            output->shape.dims[axis] = NW_OPEN;
    }
    output->dtype = type->dtype;
    output->quantization = port->quantization;
}

static void learn(nw_outline *outline, const nw_graph *graph) {
    int inputs = 0, outputs = 0;
    NW_FOR_EACH (port, graph->inputs)
        if (port->role == NW_PORT_PLAIN)
            outline->inputs.items[inputs++].quantization = port->quantization;
    for (int i = 0; i < graph->outputs.count && outputs < outline->outputs.count; i++) {
        const nw_port *port = &graph->outputs.items[i];
        bool varies = i + 1 < graph->outputs.count && port[1].role == NW_PORT_SHAPE;
        if (port->role == NW_PORT_PLAIN)
            learn_output(&outline->outputs.items[outputs++], port, !outline->is_open && !varies);
    }
}

static const nnweld_port *const *public_ports(nw_job *job, nw_declared_list list) {
    const nnweld_port **ports = NW_NEW_ARRAY(job, const nnweld_port *, list.count);
    for (int i = 0; i < list.count; i++) {
        nw_declared *own = &list.items[i];
        int64_t *shape = NW_NEW_ARRAY(job, int64_t, NW_MAX_RANK);
        for (int axis = 0; axis < own->shape.rank; axis++) {
            shape[axis] = own->shape.dims[axis];
            if (shape[axis] != NW_OPEN)
                own->dim_names[axis] = NULL;
        }
        nnweld_port port = {.name = own->name,
                            .shape = shape,
                            .axis_names = own->dim_names,
                            .rank = own->shape.rank,
                            .dtype = own->dtype == NW_UNDECLARED ? -1 : (int32_t)own->dtype,
                            .scale = own->quantization.scale,
                            .zero_point = own->quantization.zero_point};
        ports[i] = nw_duplicate(job, &port, sizeof port);
    }
    return ports;
}

static const nnweld_file *const *public_files(nw_job *job, nw_file_log list) {
    const nnweld_file **files = NW_NEW_ARRAY(job, const nnweld_file *, list.count);
    for (int i = 0; i < list.count; i++) {
        const nw_logged_file *own = &list.items[i];
        nnweld_file file = {own->name, own->bytes.data, own->bytes.size};
        files[i] = nw_duplicate(job, &file, sizeof file);
    }
    return files;
}

static void read_outline(nw_job *job, void *argument) {
    outlining *call = argument;
    nnweld_setup *setup = nw_setup_copy(job, call->setup);
    nw_file_log *files = setup->shelf.log = NW_NEW(job, nw_file_log);
    nw_request asked = nw_request_with(job, setup, call->path);
    nw_give_options(&asked, call->options, NW_FOR_LOAD);
    nw_read_most_plans(&asked);
    call->import = nw_read_build_options(&asked).import;
    nw_outline *outline = call->import.outline = NW_NEW(job, nw_outline);
    if (nw_job_try(job, import_model, call))
        learn(outline, call->graph);
    else if (!outline->is_open)
        nw_fail_again(job);
    job->file = job->node = NULL;
    call->reader(call->user,
                 &(nnweld_outline){outline->path, public_ports(job, outline->inputs),
                                   public_ports(job, outline->outputs), public_files(job, *files),
                                   outline->inputs.count, outline->outputs.count, files->count,
                                   !outline->is_open});
}

nnweld_status nnweld_read_outline(const nnweld_setup *setup, const char *path,
                                  const char *const *options, nnweld_outline_reader *reader,
                                  void *user) {
    NW_REQUIRE(path);
    NW_REQUIRE(reader);
    return nw_attempt_once(read_outline,
                           &(outlining){setup, path, options, reader, user, .graph = NULL});
}
