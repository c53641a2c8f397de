#include "emit/c/steps.h"

#include "emit/c/calls.h"
#include "emit/c/excerpt.h"
#include "emit/c/hook.h"

#include <ctype.h>
#include <string.h>

#define PLACES "unsigned char *arena, unsigned char *state, const unsigned char *weights"

static const char *file_pattern(nw_job *job, nw_isa isa) {
    return nw_format(job, "$_%s.c", nw_isas[isa].name);
}

const char *nw_steps_parameters(const nw_program *program) {
    return program->threads > 1 ? PLACES ", void *team" : PLACES;
}

const char *nw_steps_prototype(const nw_emitter *emitter, nw_isa isa) {
    return nw_format(emitter->job, nw_named(emitter, "int $_steps_%s(%s)"), nw_isas[isa].name,
                     nw_steps_parameters(emitter->program));
}

nw_source *nw_read_kernels(const nw_emitter *emitter, nw_isa isa) {
    nw_source *source = nw_source_new(emitter->job, isa);
    nw_source_read(source, "kernel/generic/all.h");
    nw_source_read(source, "kernel/f32/all.h");
    if (nw_isas[isa].integer_bytes > 0)
        nw_source_read(source, "kernel/i8/all.h");
    nw_source_read(source, "kernel/lean/all.h");
    nw_source_read(source, "kernel/drive/stream.h");
    if (emitter->program->threads > 1)
        nw_source_read(source, "kernel/drive/team.h");
    return source;
}

static const char *feature_list(nw_job *job, nw_isa isa) {
    nw_text text = nw_text_new(job);
    const nw_isa_info *info = &nw_isas[isa];
    for (int i = 0; i < NW_COUNT_OF(info->features) && info->features[i]; i++)
        nw_text_print(&text, "%s%s", i > 0 ? "," : "", info->features[i]);
    return text.chars;
}

/* All of C99's <math.h> that a kernel could use. Each function may end in f. */
static const char math_names[] =
    " HUGE_VAL HUGE_VALF INFINITY NAN acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos"
    " cosh erf erfc exp exp2 expm1 fabs fdim floor fma fmax fmin fmod fpclassify frexp hypot ilogb"
    " isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal"
    " isunordered ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan"
    " nearbyint nextafter pow remainder remquo rint round scalbln scalbn signbit sin sinh sqrt tan"
    " tanh tgamma trunc ";

static bool uses_math(nw_job *job, const char *code) {
    for (nw_token token = nw_token_at(code), next; token.length > 0; token = next) {
        next = nw_token_at(token.end);
        if (!nw_token_is(&next, "(") && !isupper((unsigned char)*token.text))
            continue;
        int stem = token.length - (token.text[token.length - 1] == 'f');
        for (int length = stem; length <= token.length; length++)
            if (strstr(math_names, nw_format(job, " %.*s ", length, token.text)))
                return true;
    }
    return false;
}

void nw_emit_isa_check(nw_emitter *emitter, nw_isa id) {
    const nw_isa_info *isa = &nw_isas[id];
    if (isa->condition)
        NW_EMIT(emitter,
                "\n"
                "#if !(%s)\n"
                "#error \"This code is for the target %s: build it with %s, or generate it for "
                "another.\"\n"
                "#endif\n",
                isa->condition, emitter->program->target->name, isa->flags);
}

static void write_preamble(nw_emitter *emitter, const nw_weights *weights, const nw_source *source,
                           const char *features, bool needs_math) {
    const nw_isa_info *isa = &nw_isas[source->isa];
    nw_emit_isa_check(emitter, source->isa);
    /* Before the headers, since GCC inlines their functions only if they assume no more. */
    if (*features)
        NW_EMIT(emitter,
                "\n"
                "/* $_init() has checked that the processor has these. */\n"
                "#ifndef __clang__\n"
                "#pragma GCC push_options\n"
                "#pragma GCC target(\"%s\")\n"
                "#endif\n",
                isa->gcc_features ? isa->gcc_features : features);
    nw_emit_text(emitter, "\n");
    NW_FOR_EACH (header, source->system_headers)
        if (needs_math || strcmp(*header, "math.h") != 0)
            NW_EMIT(emitter, "#include <%s>\n", *header);
    nw_emit_section_macro(emitter, "CODE");
    nw_emit_text(emitter, "\n");
    for (int part = 1; part < weights->parts.count; part++)
        NW_EMIT(emitter, "const unsigned char *$_weights_%d(void);\n", part);
    NW_EMIT(emitter, "%s;\n", nw_steps_prototype(emitter, source->isa));
    if (*features)
        NW_EMIT(emitter,
                "\n"
                "#ifdef __clang__\n"
                "#pragma clang attribute push(__attribute__((target(\"%s\"))), "
                "apply_to = function)\n"
                "#endif\n",
                features);
}

void nw_emit_steps(nw_emitter *emitter, const nw_weights *weights, nw_isa isa) {
    nw_job *job = emitter->job;
    nw_source *source = nw_read_kernels(emitter, isa);
    nw_calls calls = nw_print_calls(emitter, weights, source);
    const char *features = feature_list(job, isa);
    nw_emit_begin_source(emitter, file_pattern(job, isa));
    const char *kernels =
        nw_excerpt(source, nw_format(job, "%s%s", calls.functions, calls.statements));
    write_preamble(emitter, weights, source, features,
                   uses_math(job, kernels) || uses_math(job, calls.functions));
    nw_emit_text(emitter, kernels);
    nw_define_hook(emitter);
    NW_EMIT(emitter, "%s\nNW_CODE %s {\n", calls.functions, nw_steps_prototype(emitter, isa));
    static const char *const arguments[] = {"arena", "state", "weights", "team"};
    for (int i = 0; i < NW_COUNT_OF(arguments); i++)
        if (strstr(nw_steps_parameters(emitter->program), arguments[i]) &&
            !strstr(calls.statements, arguments[i]))
            NW_EMIT(emitter, "    (void)%s;\n", arguments[i]);
    NW_EMIT(emitter, "    int status = 0;\n%s    return status;\n}\n", calls.statements);
    if (*features)
        nw_emit_text(emitter, "\n"
                              "#ifdef __clang__\n"
                              "#pragma clang attribute pop\n"
                              "#else\n"
                              "#pragma GCC pop_options\n"
                              "#endif\n");
}

void nw_emit_remove_stale_steps(nw_emitter *emitter) {
    for (nw_isa isa = 0; isa < NW_ISA_COUNT; isa++)
        nw_emit_remove_stale(emitter, file_pattern(emitter->job, isa));
}
