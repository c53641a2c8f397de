#include "report.h"

#include "emit/report/columns.h"
#include "emit/report/json.h"
#include "emit/report/words.h"

#include <math.h>

static const char *complaint(nw_job *job, const difference *found) {
    const nw_type *type = &found->want.type;
    if (!has_same_type(found))
        return nw_format(job, "%s is wanted", nw_type_text(job, type));
    int digits = is_real(type->dtype) ? 7 : 19;
    return nw_format(job, "%s of %s elements; [%s] is %.*g, not %.*g",
                     nw_count_text(job, (uint64_t)found->wrong),
                     nw_count_text(job, (uint64_t)nw_shape_count(&type->shape)),
                     nw_position_text(job, &type->shape, found->worst), digits,
                     nw_tensor_real(&found->got, found->worst), digits,
                     nw_tensor_real(&found->want, found->worst));
}

static void print_divergence(nw_text *out, const nw_program *program, const divergence *first) {
    nw_job *job = out->job;
    nw_text_print(out, first->is_range ? "The first layer that diverges is among these, which "
                                         "cannot be seen apart: "
                                       : "The first layer that diverges: ");
    NW_FOR_EACH (name, first->nodes)
        nw_text_print(out, "%s%s", name > first->nodes.items ? ", " : "", nw_printable(job, *name));
    nw_text_print(out, "%s\n ", first->nodes.count > 0 ? "" : "one that nnweld added");
    if (first->steps.count > 1)
        nw_text_print(out, " steps %d to %d,", first->steps.items[0],
                      first->steps.items[first->steps.count - 1]);
    else if (first->steps.count == 1)
        nw_text_print(out, " step %d (%s),", first->steps.items[0],
                      nw_step_name(&program->steps.items[first->steps.items[0]]));
    nw_text_print(out, " %s: %s\n", nw_type_text(job, &first->found.got.type),
                  complaint(job, &first->found));
}

static const char *verdict(const verification *self, const findings *found) {
    if (!nw_has_option(self->asked, NW_OPTION_EXPECT))
        return found->agrees ? "agrees with ref" : "does not agree with ref";
    if (found->agrees)
        return "agrees with the expected files";
    if (found->agrees_with_reference)
        return "agrees with ref, but not with the expected files. Check that they are for these "
               "inputs, and in the model's order";
    return found->outputs_agree ? "does not agree with ref"
                                : "agrees with neither the expected files nor ref";
}

void report_text(nw_text *out, const verification *self, const findings *found) {
    nw_job *job = self->job;
    const nw_program *program = self->model.program;
    nw_columns table = {.job = job, .alignments = "llrrl"};
    NW_ROW(&table, "output", "type", "error", "allowed", "");
    for (int i = 0; i < found->outputs.count; i++) {
        const difference *each = &found->outputs.items[i];
        NW_ROW(&table, nw_short_name(job, program->outputs.items[i].name),
               nw_type_text(job, &each->got.type),
               has_same_type(each) ? nw_format(job, "%.3g", each->error) : "-",
               nw_format(job, "%.3g", each->allowed),
               agrees(each) ? "ok" : nw_format(job, "differs: %s", complaint(job, each)));
    }
    nw_columns_print(out, &table);
    if (found->divergence && found->outputs_agree)
        nw_text_print(out, "These inputs hide a fault from the outputs.\n");
    if (found->divergence)
        print_divergence(out, program, found->divergence);
    if (found->remark)
        nw_text_print(out, "%s\n", found->remark);
    nw_text_print(out, "%s: the generated code for %s %s.\n", found->agrees ? "OK" : "MISMATCH",
                  program->target->name, verdict(self, found));
}

static const char *truth(bool holds) { return holds ? "true" : "false"; }

static void print_errors(nw_text *out, const difference *found) {
    bool is_number = has_same_type(found) && isfinite(found->error);
    nw_text_print(out, "\"error\": %s, \"allowed\": %.9g}",
                  is_number ? nw_format(out->job, "%.9g", found->error) : "null", found->allowed);
}

static void print_json_output(nw_text *out, const char *name, const difference *found) {
    const nw_type *type = &found->got.type;
    nw_text_print(out, "\"name\": ");
    nw_json_name(out, name);
    nw_text_print(out, ", \"dtype\": \"%s\", \"shape\": ", nw_dtypes[type->dtype].name);
    nw_json_shape(out, &type->shape);
    nw_text_print(out, ", \"agrees\": %s, ", truth(agrees(found)));
    print_errors(out, found);
}

static void print_json_divergence(nw_text *out, const divergence *first) {
    nw_text_print(out, "{\"nodes\": ");
    nw_json_names(out, first->nodes);
    nw_text_print(out, ", \"steps\": [");
    NW_FOR_EACH (step, first->steps)
        nw_text_print(out, "%s%d", step > first->steps.items ? ", " : "", *step);
    nw_text_print(out, "], ");
    print_errors(out, &first->found);
}

void report_json(nw_text *out, const verification *self, const findings *found) {
    const nw_program *program = self->model.program;
    nw_text_print(out,
                  "{\n  \"agrees\": %s,\n  \"agrees_with_ref\": %s,\n  \"target\": \"%s\",\n"
                  "  \"seed\": %s,\n  \"tolerance\": %.9g,\n  \"outputs\": [",
                  truth(found->agrees), truth(found->agrees_with_reference), program->target->name,
                  self->is_seeded ? nw_format(self->job, "%u", self->seed) : "null",
                  self->tolerance);
    for (int i = 0; i < found->outputs.count; i++) {
        nw_json_item(out, i);
        print_json_output(out, program->outputs.items[i].name, &found->outputs.items[i]);
    }
    nw_text_print(out, "\n  ],\n  \"divergence\": %s", found->divergence ? "" : "null");
    if (found->divergence)
        print_json_divergence(out, found->divergence);
    nw_text text = nw_text_new(self->job);
    report_text(&text, self, found);
    nw_text_print(out, ",\n  \"report\": ");
    nw_json_text(out, text.chars);
    nw_text_print(out, "\n}\n");
}
