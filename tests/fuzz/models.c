/* Takes a model of any format to a checked plan, and runs that if it is brief. */
#include "bundle.h"
#include "trial.h"

#include "base/shelf.h"
#include "driver/reading.h"
#include "graph/op.h"
#include "runtime/context.h"

#include <string.h>

static bool is_brief(const nw_model *model) {
    enum { MOST_WORK = 1 << 15, MOST_BYTES = 1 << 18 };
    const nw_program *program = model->program;
    double work = 0;
    int64_t turns = 1;
    NW_FOR_EACH_NODE (node, model->graph)
        work += nw_node_work(node);
    NW_FOR_EACH (step, program->steps) {
        if (step->may_not_end || step->backend->space != NW_HOST)
            return false;
        turns = step->turns > turns ? step->turns : turns;
    }
    return work * (double)turns <= MOST_WORK && program->arena_bytes <= MOST_BYTES &&
           program->threads == 1;
}

static void run(nw_job *job, const nw_program *program) {
    nw_context *context = nw_context_new(job, nw_executable_new(job, program, NULL));
    for (int i = 0; i < program->inputs.count; i++) {
        nw_type type = nw_view_type(&program->inputs.items[i].view);
        memset(nw_context_input(context, i), 1, nw_type_bytes(&type));
    }
    nw_context_run(context, &(int){0});
}

static void build(nw_job *job, void *bytes) {
    bundle given = read_bundle(job, *(const nw_bytes *)bytes);
    NW_FOR_EACH (file, given.files)
        nw_shelve(job, job->shelf, file->name, file->content);
    nw_request asked = nw_request_new(job);
    asked.model = given.files.items[0].name;
    NW_PUSH(job, given.options, NULL);
    nw_give_options(&asked, given.options.items, NW_FOR_LOAD);
    nw_build_options options = nw_read_build_options(&asked);
    nw_model model = nw_build(job, &options);
    NW_FOR_EACH_NODE (node, model.graph)
        note_outcome(node->op->name, strlen(node->op->name));
    note_outcome(&model.program->steps.count, sizeof(int));
    if (is_brief(&model))
        run(job, model.program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(build, &(nw_bytes){data, size});
    return 0;
}
