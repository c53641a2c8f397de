#include "execute.h"

#include "lower/lower.h"
#include "plan/check.h"
#include "plan/plan.h"
#include "runtime/cpu/kernels.h"
#include "unit.h"

#include <string.h>

static void *address_of(char *const *memory, const nw_view *view) {
    return view->buffer ? memory[view->buffer->id] + nw_view_start(view) : NULL;
}

nw_isa tested_isa(const nw_target *target) { return target->isas[target->isa_count - 1]; }

const void *execute(nw_job *job, const nw_program *program, const void *const *inputs,
                    bool in_pieces) {
    char **memory = NW_NEW_ARRAY(job, char *, program->buffers.count);
    for (int i = 0; i < program->buffers.count; i++) {
        const nw_buffer *buffer = program->buffers.items[i];
        memory[i] = buffer->data ? nw_duplicate(job, buffer->data, buffer->size)
                                 : memset(nw_allocate(job, 1, buffer->size), 0xff, buffer->size);
    }
    for (int i = 0; i < program->inputs.count; i++) {
        const nw_buffer *buffer = program->inputs.items[i].view.buffer;
        memcpy(memory[buffer->id], inputs[i], buffer->size);
    }
    NW_FOR_EACH (step, program->steps) {
        nw_kernel *kernel = nw_kernel_for(step->kernel, tested_isa(program->target));
        nw_call call = {.out = {address_of(memory, &step->output)},
                        .scratch = address_of(memory, &step->scratch)};
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            call.in[i] = address_of(memory, &step->inputs[i]);
        for (call.end = step->work; call.end > 0; call.end = call.begin) {
            call.begin = in_pieces ? random_int(0, call.end - 1) : 0;
            assert_int_equal(kernel(step->params, &call), NW_DONE);
        }
    }
    return address_of(memory, &program->outputs.items[0].view);
}

nw_context *context_for(nw_job *job, const nw_program *program) {
    return nw_context_new(job, nw_executable_new(job, program, NULL));
}

const void *run_in_arena(nw_job *job, const nw_program *program, const void *const *inputs) {
    nw_context *context = context_for(job, program);
    for (int i = 0; i < program->inputs.count; i++)
        memcpy(nw_context_input(context, i), inputs[i], program->inputs.items[i].view.buffer->size);
    int failed_step = 0;
    assert_int_equal(nw_context_run(context, &failed_step), NW_DONE);
    return nw_context_output(context, 0).data;
}

nw_program *program_for(nw_graph *graph, const nw_target *target, const nw_backend *backend) {
    nw_program *program =
        nw_lower(graph, &(nw_lower_options){target, backend, random_int(1, 3), .winograd = true});
    nw_plan(graph->job, program);
    nw_check_plan(graph->job, program);
    return program;
}

const nw_target *next_runnable_target(const nw_target *previous) {
    static nw_target targets[NW_ISA_COUNT];
    for (int isa = previous ? (int)tested_isa(previous) - 1 : NW_ISA_COUNT - 1; isa >= 0; isa--) {
        if (!nw_isa_runs_here(isa))
            continue;
        targets[isa] = *nw_target_named(nw_isas[nw_isa_base(isa)].name);
        while (tested_isa(&targets[isa]) != (nw_isa)isa)
            targets[isa].isa_count--;
        return &targets[isa];
    }
    return NULL;
}

int copies_in(const nw_program *program) {
    int count = 0;
    NW_FOR_EACH (step, program->steps)
        count += step->kernel == NW_KERNEL_COPY;
    return count;
}
