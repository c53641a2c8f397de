#include "import/outputs.h"

#include "base/suggest.h"
#include "import/names.h"

#include <string.h>

void nw_check_declared_output(nw_job *job, const nw_declared *declared, const nw_type *type) {
    if (declared->dtype != type->dtype || !nw_shape_admits(&declared->shape, &type->shape))
        nw_notice(job, "warning: output %s is declared as %s, but the model computes %s",
                  nw_quote(job, declared->name), nw_declared_text(job, declared),
                  nw_type_text(job, type));
}

static void check_tensor(nw_job *job, nw_names tensors, const char *name, const char *asker) {
    if (nw_names_find(tensors, name) < 0)
        nw_fail(job, "%s names %s, which is not a tensor%s; the model's tensors are: %s", asker,
                nw_quote(job, name), nw_suggestion(job, name, tensors), nw_quote_all(job, tensors));
}

static void outline_outputs(nw_job *job, nw_outline *outline, nw_names names) {
    outline->outputs.count = outline->next_output = 0;
    NW_FOR_EACH (name, names)
        NW_PUSH(job, outline->outputs, (nw_declared){*name, NW_UNDECLARED, .shape.rank = NW_OPEN});
}

nw_names nw_chosen_outputs(nw_job *job, const nw_import_options *options, nw_names own,
                           nw_names tensors) {
    nw_names chosen = {0}, fed_back = {0};
    NW_FOR_EACH (state, options->states) {
        check_tensor(job, tensors, state->output, "--state");
        NW_PUSH(job, fed_back, state->output);
    }
    NW_FOR_EACH (name, options->outputs) {
        check_tensor(job, tensors, *name, "--output");
        NW_PUSH(job, chosen, *name);
    }
    NW_FOR_EACH (name, own)
        if (options->outputs.count == 0 && nw_names_find(fed_back, *name) < 0)
            NW_PUSH(job, chosen, *name);
    if (chosen.count == 0)
        nw_fail(job, "the model has no outputs%s; name one with --output",
                own.count > 0 ? " but its state" : "");
    if (options->outline)
        outline_outputs(job, options->outline, chosen);
    NW_FOR_EACH (name, fed_back)
        NW_PUSH(job, chosen, *name);
    return chosen;
}

void nw_outline_output(nw_outline *outline, const nw_declared *declared) {
    for (int tried = 0; tried < outline->outputs.count; tried++) {
        outline->next_output %= outline->outputs.count;
        nw_declared *output = &outline->outputs.items[outline->next_output++];
        if (output->dtype == NW_UNDECLARED && strcmp(output->name, declared->name) == 0) {
            *output = *declared;
            return; /* Names may repeat. */
        }
    }
}
