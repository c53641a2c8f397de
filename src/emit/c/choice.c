#include "emit/c/choice.h"

#include <inttypes.h>

static nw_names conditions_of(nw_job *job, const nw_isa_info *isa) {
    static const char *const words[] = {"AT_HWCAP", "AT_HWCAP2"};
    nw_names conditions = {0};
    for (int i = 0; i < NW_COUNT_OF(words) && isa->hwcaps[i]; i++)
        NW_PUSH(job, conditions,
                nw_format(job, "(getauxval(%s) & 0x%" PRIx32 ") == 0x%" PRIx32, words[i],
                          isa->hwcaps[i], isa->hwcaps[i]));
    for (int i = 0; !isa->hwcaps[0] && i < NW_COUNT_OF(isa->features) && isa->features[i]; i++)
        NW_PUSH(job, conditions,
                nw_format(job, "__builtin_cpu_supports(\"%s\")", isa->features[i]));
    return conditions;
}

void nw_define_choice(nw_emitter *emitter) {
    const nw_target *target = emitter->program->target;
    const nw_isa_info *best = &nw_isas[target->isas[0]];
    if (best->hwcaps[0])
        nw_emit_text(emitter, "\n#include <sys/auxv.h>\n");
    nw_emit_text(emitter, "\n"
                          "/* The best steps that this processor can run, or NULL. */\n"
                          "NW_CODE static nw_steps *nw_choose_steps(void) {\n");
    if (best->features[0] && !best->hwcaps[0])
        nw_emit_text(emitter, "    __builtin_cpu_init();\n");
    for (int i = 0; i < target->isa_count; i++) {
        const nw_isa_info *isa = &nw_isas[target->isas[i]];
        nw_names conditions = conditions_of(emitter->job, isa);
        if (conditions.count == 0) {
            NW_EMIT(emitter, "    return $_steps_%s;\n}\n", isa->name);
            return;
        }
        for (int j = 0; j < conditions.count; j++)
            NW_EMIT(emitter, "%s%s", j == 0 ? "    if (" : " &&\n        ", conditions.items[j]);
        NW_EMIT(emitter, ")\n        return $_steps_%s;\n", isa->name);
    }
    nw_emit_text(emitter, "    return NULL;\n}\n");
}
