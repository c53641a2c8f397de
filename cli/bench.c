#include "commands.h"
#include "driver/seeded.h"
#include "driver/timing.h"
#include "instance.h"

static void fill_seeded(nw_job *job, const nnweld_tensor *input) {
    (void)job;
    nw_type type = tensor_of(input).type;
    nw_fill_harmlessly(&type, input->data, input->name);
}

static void run(const void *model) { instance_run(model); }

void bench_command(nw_request *asked) {
    double seconds = nw_read_seconds(asked);
    instance model = instance_new(asked, fill_seeded);
    nw_runner runner = {model.job, model.program, model.context, run, &model};
    nw_timing timing = nw_time_runs(&runner, seconds, nw_has_option(asked, NW_OPTION_PROFILE));
    instance_run_traced(&model, asked);
    if (nw_has_option(asked, NW_OPTION_JSON))
        nw_report_timing_json(&asked->out, model.program, &timing);
    else
        nw_report_timing_text(&asked->out, model.program, &timing);
}
