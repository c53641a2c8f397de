#include "base/os.h"
#include "driver/reading.h"
#include "driver/seeded.h"
#include "driver/tasks.h"
#include "driver/timing.h"

#include <string.h>

static void refuse_together(nw_request *asked, nw_option first, nw_option second) {
    nw_job *job = asked->job;
    if (nw_has_option(asked, first) && nw_has_option(asked, second))
        NW_MISUSE(job, "%s and %s do not go together; give one of them",
                  nw_option_spelling(job, first), nw_option_spelling(job, second));
}

static void check_usage(nw_request *asked) {
    refuse_together(asked, NW_OPTION_JSON, NW_OPTION_DOT);
    refuse_together(asked, NW_OPTION_JSON, NW_OPTION_HTML);
    refuse_together(asked, NW_OPTION_HTML, NW_OPTION_DOT);
    refuse_together(asked, NW_OPTION_PROFILE, NW_OPTION_DOT);
    if (nw_has_option(asked, NW_OPTION_SECONDS) && !nw_has_option(asked, NW_OPTION_PROFILE))
        NW_MISUSE(asked->job, "--seconds is how long --profile measures; add --profile");
}

static void require_runnable(nw_job *job, const nw_target *target) {
    for (int i = 0; i < target->isa_count && !target->library; i++)
        if (nw_isa_runs_here(target->isas[i]))
            return;
    nw_fail(job,
            "--profile runs the model, and the target %s cannot run here; leave out --profile or "
            "--target",
            target->name);
}

typedef struct {
    nw_runner runner;
    void **inputs; /* Their values, which a run may overwrite in the arena. */
} seeded_run;

static void give_inputs(const seeded_run *seeded) {
    const nw_program *program = seeded->runner.program;
    for (int i = 0; i < program->inputs.count; i++)
        memcpy(nw_context_input(seeded->runner.context, i), seeded->inputs[i],
               program->inputs.items[i].view.buffer->size);
}

static void run_seeded(const void *state) {
    const nw_runner *runner = &((const seeded_run *)state)->runner;
    if (runner->program->reuses_inputs)
        give_inputs(state);
    int step = 0, status = nw_context_run(runner->context, &step);
    if (status != NW_DONE)
        nw_fail_run(runner->job, runner->program, runner->context, step, status);
}

static const nw_timing *profile_of(nw_job *job, const nw_program *program, const char *device,
                                   double seconds) {
    nw_context *context = nw_context_new(job, nw_executable_new(job, program, device));
    seeded_run seeded = {{job, program, context, run_seeded, &seeded},
                         NW_NEW_ARRAY(job, void *, program->inputs.count)};
    for (int i = 0; i < program->inputs.count; i++) {
        const nw_program_port *input = &program->inputs.items[i];
        nw_type type = nw_view_type(&input->view);
        seeded.inputs[i] = nw_allocate(job, 1, input->view.buffer->size);
        nw_fill_harmlessly(&type, seeded.inputs[i], input->name);
    }
    give_inputs(&seeded);
    nw_timing timing = nw_time_runs(&seeded.runner, seconds, true);
    return nw_duplicate(job, &timing, sizeof timing);
}

/* To the file that an option names, where "-" is standard output. */
static void deliver(nw_request *asked, nw_option id, const nw_text *text) {
    if (nw_value_is(asked, id, "-")) {
        nw_text_append(&asked->out, text->chars, text->size);
        return;
    }
    const char *path = nw_value_of(asked, id);
    const char *linked = nw_os_real_path(asked->job, path); /* A link is to stay one. */
    nw_write_text_file(asked, linked ? linked : path, text);
}

void nw_inspect(nw_request *asked) {
    nw_job *job = asked->job;
    check_usage(asked);
    double seconds = nw_read_seconds(asked);
    nw_build_options build = nw_read_build_options(asked);
    bool profiles = nw_has_option(asked, NW_OPTION_PROFILE);
    if (profiles)
        require_runnable(job, build.lower.target);
    nw_model model = nw_build(job, &build);
    const nw_timing *profile =
        profiles ? profile_of(job, model.program, build.device, seconds) : NULL;
    nw_text text = nw_text_new(job);
    if (nw_has_option(asked, NW_OPTION_DOT)) {
        nw_report_dot(&text, model.graph);
        deliver(asked, NW_OPTION_DOT, &text);
    } else if (nw_has_option(asked, NW_OPTION_HTML)) {
        nw_report_html(&text, nw_os_name_of(asked->model), model.program, profile);
        deliver(asked, NW_OPTION_HTML, &text);
    } else if (nw_has_option(asked, NW_OPTION_JSON)) {
        nw_report_json(&asked->out, model.program, profile);
    } else {
        nw_report_text(&asked->out, model.program, profile);
    }
}
