#include "runtime/cpu/kernels.h"

#include "program/program.h"

nw_kernel *nw_kernel_for(nw_kernel_id id, nw_isa isa) {
    static const nw_kernel_table *const tables[NW_ISA_COUNT] = {
        [NW_ISA_PORTABLE] = &nw_portable_kernels,
#ifdef __x86_64__
        [NW_ISA_SSE2] = &nw_sse2_kernels,         [NW_ISA_AVX2] = &nw_avx2_kernels,
        [NW_ISA_AVX512] = &nw_avx512_kernels,     [NW_ISA_AVX512_VNNI] = &nw_avx512vnni_kernels,
#elif defined __aarch64__
        [NW_ISA_AARCH64] = &nw_aarch64_kernels,
        [NW_ISA_DOTPROD] = &nw_dotprod_kernels,
        [NW_ISA_I8MM] = &nw_i8mm_kernels,
#endif
    };
    return nw_kernels[id].generic ? nw_kernels[id].generic
                                  : tables[nw_isa_serving(isa, id)]->of[id];
}

static int call_custom(const void *state, const nw_call *call) {
    const nw_custom_call *custom = state;
    void *outputs[NW_MAX_CUSTOM_OUTPUTS];
    for (int i = 0; i < custom->output_count; i++)
        outputs[i] = (char *)call->out[0] + custom->offsets[i];
    return custom->definition->kernel(call->in + 1, outputs, call->in[0]) ? NW_CUSTOM_FAILED
                                                                          : NW_DONE;
}

nw_action nw_bind_on_host(nw_job *job, void *session, const nw_step *step, nw_isa isa) {
    (void)job;
    (void)session;
    if (step->custom)
        return (nw_action){call_custom, step->custom};
    return (nw_action){nw_kernel_for(step->kernel, isa), step->params};
}
