#include "program/program.h"

const char *const nw_backend_names[NW_BACKEND_COUNT] = {
    [NW_BACKEND_CPU] = "cpu",
    [NW_BACKEND_REF] = "ref",
};

size_t nw_view_start(const nw_view *view) {
    return (size_t)view->layout.offset * (size_t)nw_dtypes[view->dtype].size;
}

bool nw_view_equal(const nw_view *a, const nw_view *b) {
    return a->buffer == b->buffer && nw_layout_equal(&a->layout, &b->layout);
}

bool nw_step_steers(const nw_step *step) { return step->kernel <= NW_KERNEL_END; }

nw_type nw_view_type(const nw_view *view) { return (nw_type){view->dtype, view->layout.shape}; }

size_t nw_aligned(const nw_program *program, size_t size) {
    size_t unit = (size_t)program->target->alignment;
    return (size + unit - 1) / unit * unit;
}

size_t nw_instance_bytes(const nw_program *program) {
    enum { PLAIN_BYTES = 16, THREADED_BYTES = 1024 };
    return nw_aligned(program, program->threads > 1 ? THREADED_BYTES : PLAIN_BYTES);
}

size_t nw_program_memory_bytes(const nw_program *program) {
    return nw_instance_bytes(program) + program->arena_bytes;
}

int64_t nw_program_macs(const nw_program *program) {
    int64_t macs = 0;
    NW_FOR_EACH (step, program->steps)
        macs += step->macs;
    return macs;
}
