#include "../client.h"
#include "../commands.h"
#include "../image/image.h"
#include "driver/reading.h"
#include "driver/tasks.h"
#include "layers.h"
#include "reference.h"
#include "report.h"
#include "trial.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* Enough for what a run leaves in the state to reach the outputs. */
enum { RUNS_WITH_STATE = 3 };

/* With fewer elements than this between their extremes, outputs could hide a fault. */
enum { FEWEST_TELLING = 8 };

static double read_number(nw_request *asked, nw_option id, double most, bool is_whole) {
    const char *word = nw_value_of(asked, id);
    char *end = NULL;
    double number = word ? strtod(word, &end) : 0;
    if (word && (*end || !(number >= 0 && number <= most) || (is_whole && number != floor(number))))
        nw_reject_value(
            asked, id, word,
            nw_format(asked->job, "a %snumber from 0 to %.0f", is_whole ? "whole " : "", most));
    return number;
}

typedef struct {
    verification *of;
    nw_pass_options others; /* Of --dump-passes. */
} onlooker;

static void note_imported(const char *pass, const nw_graph *graph, void *state) {
    const onlooker *self = state;
    if (self->of->imported.count == 0) {
        self->of->imported.count = graph->value_count;
        self->of->imported.items = NW_NEW_ARRAY(graph->job, const nw_value *, graph->value_count);
        NW_FOR_EACH_NODE (node, graph)
            self->of->imported.items[node->output->id] = node->output;
    }
    if (self->others.after_pass)
        self->others.after_pass(pass, graph, self->others.state);
}

static void build_model(verification *self) {
    nw_request *asked = self->asked;
    self->emit = nw_read_emit_options(asked);
    self->emit.with_main = true;
    asked->adapter = image_adapter_new(asked);
    self->build = nw_read_code_options(asked);
    choose_tools(self);
    onlooker watching = {self, self->build.passes};
    self->build.passes.after_pass = note_imported;
    self->build.passes.state = &watching;
    self->model = nw_build(self->job, &self->build);
    self->build.passes = watching.others;
    check_image_options_used(asked->adapter, asked);

    const nw_program *program = self->model.program;
    bool repeats = program->states.count > 0 && !program->target->library &&
                   !nw_has_option(asked, NW_OPTION_EXPECT);
    self->runs = repeats ? RUNS_WITH_STATE : 1;
    self->is_seeded = program->inputs.count > 0 && !nw_has_option(asked, NW_OPTION_INPUT);
    if (!nw_has_option(asked, NW_OPTION_TOLERANCE))
        self->tolerance = default_tolerance(self->model.graph);
}

static tensors read_expected(const verification *self) {
    const nw_names paths = self->asked->values[NW_OPTION_EXPECT];
    int count = self->model.program->outputs.count;
    if (paths.count > 0 && self->is_seeded)
        NW_MISUSE(self->job,
                  "--expect needs the inputs that gave those outputs; name them before it");
    if (paths.count > 0 && paths.count != count)
        nw_fail(self->job,
                "--expect names %d of the files for the model's %d output%s; give one for each, in "
                "the model's order, or choose outputs with --output",
                paths.count, count, count == 1 ? "" : "s");
    tensors expected = {0};
    NW_FOR_EACH (path, paths)
        NW_PUSH(self->job, expected, nw_import_tensor(self->job, *path));
    return expected;
}

/* A tolerance that the user gives holds for the reals that quantized outputs stand for, too. */
static findings compare_outputs(const verification *self, tensors got, tensors want) {
    findings found = {.outputs_agree = true};
    for (int i = 0; i < got.count; i++) {
        nw_quantization scaling = self->model.program->outputs.items[i].quantization;
        double steps = scaling.scale != 0 && nw_has_option(self->asked, NW_OPTION_TOLERANCE)
                           ? floor(self->tolerance * magnitude(&want.items[i], scaling.zero_point))
                           : 0;
        difference each = compare(got.items[i], want.items[i], self->tolerance, steps);
        NW_PUSH(self->job, found.outputs, each);
        found.outputs_agree &= agrees(&each);
    }
    found.agrees = found.agrees_with_reference = found.outputs_agree;
    return found;
}

static bool could_hide_fault(const verification *self, tensors outputs) {
    int64_t telling = 0;
    NW_FOR_EACH (output, outputs)
        telling += count_telling(output, self->tolerance);
    return telling < FEWEST_TELLING;
}

/* Under the user's own tolerance the outputs alone decide, and the layers only explain. */
static findings judge(const verification *self, tensors got, tensors reference, tensors expected) {
    findings by_reference = compare_outputs(self, got, reference);
    findings found = expected.count > 0 ? compare_outputs(self, got, expected) : by_reference;
    found.agrees_with_reference = by_reference.agrees;
    bool layers_decide = !nw_has_option(self->asked, NW_OPTION_TOLERANCE);
    bool is_explained = found.agrees || by_reference.agrees;
    if (is_explained && !(layers_decide && could_hide_fault(self, got)))
        return found;

    inquiry inside = examine_layers(self, got, is_explained);
    found.divergence = inside.divergence;
    found.remark = inside.remark;
    if (layers_decide && inside.divergence)
        found.agrees = found.agrees_with_reference = false;
    if (layers_decide && inside.is_sound) {
        found.agrees_with_reference = true;
        found.agrees = expected.count == 0;
    }
    return found;
}

static void keep_files(const verification *self, tensors got, tensors reference) {
    nw_job *job = self->job;
    nw_files *files = self->asked->files;
    const char *folder = self->emit.folder;
    nw_emit_code(job, self->model.program, &self->emit, files);
    write_tensors(job, files, nw_format(job, "%s/inputs", folder), "input", self->inputs);
    write_tensors(job, files, nw_format(job, "%s/generated", folder), "output", got);
    write_tensors(job, files, nw_format(job, "%s/ref", folder), "output", reference);
}

void verify_command(nw_request *asked) {
    nw_job *job = asked->job;
    verification self = {job, asked,
                         .seed = (unsigned)read_number(asked, NW_OPTION_SEED, UINT_MAX, true),
                         .tolerance = read_number(asked, NW_OPTION_TOLERANCE, 1, false)};
    if (nw_has_option(asked, NW_OPTION_SEED) && nw_has_option(asked, NW_OPTION_INPUT))
        NW_MISUSE(job, "--seed makes inputs where no files are given; leave out one or the other");
    build_model(&self);
    tensors expected = read_expected(&self);
    tensors reference = run_reference(&self);
    tensors got = run_trial(&self, self.model.program, NULL);
    findings found = judge(&self, got, reference, expected);
    (nw_has_option(asked, NW_OPTION_JSON) ? report_json : report_text)(&asked->out, &self, &found);
    if (nw_has_option(asked, NW_OPTION_FOLDER))
        keep_files(&self, got, reference);
    if (found.agrees)
        return;
    deliver(asked);
    nw_fail(job, "%s: the generated code fails verification", nw_printable(job, asked->model));
}
