#include "import/state.h"

#include "import/names.h"

#include <string.h>

/* The last, since a tensor that stays an output is listed a second time for its state. */
static nw_port *plain_port(nw_job *job, nw_port *ports, int count, const char *name) {
    for (int i = count - 1; i >= 0; i--) {
        if (ports[i].role != NW_PORT_PLAIN || strcmp(ports[i].name, name) != 0)
            continue;
        if (i + 1 < count && ports[i + 1].role == NW_PORT_SHAPE)
            nw_fail(job, "the size of %s depends on the data; leave it out of --state",
                    nw_quote(job, name));
        return &ports[i];
    }
    nw_fail(job, "%s is not an input or an output; leave it out of --state", nw_quote(job, name));
}

/* In a quantized tensor, zero is the zero point. */
static const void *zeros(nw_graph *graph, const nw_port *input) {
    const nw_type *type = &input->value->type;
    if (input->quantization.zero_point == 0)
        return NULL;
    const void *zero = nw_scalar(graph, type->dtype, input->quantization.zero_point)->data;
    size_t size = (size_t)nw_dtypes[type->dtype].size, bytes = nw_type_bytes(type);
    char *data = nw_allocate(graph->job, 1, bytes);
    for (size_t offset = 0; offset < bytes; offset += size)
        memcpy(data + offset, zero, size);
    return data;
}

static void check_pair(nw_job *job, const nw_port *output, const nw_port *input) {
    const char *from = nw_quote(job, output->name), *to = nw_quote(job, input->name);
    if (!nw_type_equal(&output->value->type, &input->value->type))
        nw_fail(job, "--state feeds %s, %s, into %s, %s; name a pair of one type and shape", from,
                nw_type_text(job, &output->value->type), to,
                nw_type_text(job, &input->value->type));
    if (output->quantization.scale != input->quantization.scale ||
        output->quantization.zero_point != input->quantization.zero_point)
        nw_fail(job, "%s and %s are quantized differently; convert between them yourself", from,
                to);
}

void nw_tie_states(nw_graph *graph, const nw_import_options *options) {
    nw_job *job = graph->job;
    NW_FOR_EACH (state, options->states) {
        nw_port *input = plain_port(job, graph->inputs.items, graph->inputs.count, state->input);
        nw_port *output =
            plain_port(job, graph->outputs.items, graph->outputs.count, state->output);
        check_pair(job, output, input);
        input->role = output->role = NW_PORT_STATE;
        input->initial = zeros(graph, input);
        output->state = input->value;
    }
}
