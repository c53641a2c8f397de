#include "emit/c/interface.h"

#include "emit/c/choice.h"
#include "emit/c/header.h"
#include "emit/c/spelling.h"
#include "emit/c/steps.h"
#include "emit/c/threads.h"

#include <inttypes.h>

static bool has_choice(const nw_emitter *emitter) {
    return emitter->program->target->isa_count > 1;
}

static void define_init(nw_emitter *emitter, const nw_weights *weights) {
    nw_job *job = emitter->job;
    int word_count = NW_WEIGHTS_HEADER_WORDS;
    while (weights->header[word_count - 1] == 0)
        word_count--;
    nw_names words = {0};
    for (int i = 0; i < word_count; i++)
        NW_PUSH(job, words, nw_format(job, "0x%08" PRIx32, weights->header[i]));
    NW_EMIT(emitter,
            "\n"
            "/* Being words, the header also refuses a processor of the wrong byte order. */\n"
            "NW_CODE static int nw_are_ours(const unsigned char *weights) {\n"
            "    static const uint32_t header[%d] = {\n"
            "%s};\n"
            "    int same = weights && (uintptr_t)weights %% @_WEIGHTS_ALIGN == 0;\n"
            "    for (size_t i = 0; same && i < sizeof header; i++)\n"
            "        same = weights[i] == ((const unsigned char *)header)[i];\n"
            "    return same;\n"
            "}\n"
            "\n"
            "NW_CODE static $ *nw_init(void *state, void *scratch, const void *weights) {\n"
            "    struct $ *instance = state;\n"
            "    if (!state || !scratch || ((uintptr_t)state | (uintptr_t)scratch) %% "
            "@_MEMORY_ALIGN != 0)\n"
            "        return NULL;\n",
            NW_WEIGHTS_HEADER_WORDS, nw_comma_list(job, "        ", words, "        "));
    if (weights->form != NW_WEIGHTS_IN_FILE)
        nw_emit_pattern(emitter, "    if (weights)\n"
                                 "        return NULL;\n"
                                 "    weights = $_weights_0();\n");
    NW_EMIT(emitter,
            "    if (!nw_are_ours(weights) || !nw_choose_steps())\n"
            "        return NULL;\n"
            "    instance->arena = scratch;\n"
            "    instance->weights = weights;\n"
            "%s"
            "    $_reset(instance);\n"
            "    return instance;\n"
            "}\n"
            "\n"
            "NW_CODE static void *nw_scratch_in(void *memory) {\n"
            "    return memory ? (char *)memory + @_STATE_BYTES : NULL;\n"
            "}\n"
            "\n"
            "NW_CODE $ *$_init(void *memory, const void *weights) {\n"
            "    return $_init_with_scratch(memory, nw_scratch_in(memory), weights);\n"
            "}\n",
            has_choice(emitter) ? "    instance->steps = nw_choose_steps();\n" : "");
}

static void define_run(nw_emitter *emitter) {
    const char *steps = has_choice(emitter)
                            ? "instance->steps"
                            : nw_format(emitter->job, nw_named(emitter, "$_steps_%s"),
                                        nw_isas[emitter->program->target->isas[0]].name);
    if (emitter->program->threads == 1) {
        NW_EMIT(
            emitter,
            "\n"
            "NW_CODE $ *$_init_with_scratch(void *state, void *scratch, const void *weights) {\n"
            "    return nw_init(state, scratch, weights);\n"
            "}\n"
            "\n"
            "NW_CODE int $_run($ *instance) {\n"
            "    return %s(instance->arena, nw_state(instance), instance->weights);\n"
            "}\n"
            "\n"
            "NW_CODE void $_close($ *instance) { (void)instance; }\n",
            steps);
        return;
    }
    NW_EMIT(emitter,
            "\n"
            "NW_CODE static $ *nw_with_threads($ *instance, nw_pool *run_on_pool, void *pool) {\n"
            "    if (instance)\n"
            "        $_threads_start(nw_threads_of(instance), run_on_pool, pool);\n"
            "    return instance;\n"
            "}\n"
            "\n"
            "NW_CODE $ *$_init_with_scratch(void *state, void *scratch, const void *weights) {\n"
            "    return nw_with_threads(nw_init(state, scratch, weights), NULL, NULL);\n"
            "}\n"
            "\n"
            "NW_CODE $ *$_init_with_pool(void *memory, const void *weights, nw_pool *run_on_pool,\n"
            "        void *pool) {\n"
            "    return nw_with_threads(nw_init(memory, nw_scratch_in(memory), weights), "
            "run_on_pool, pool);\n"
            "}\n"
            "\n"
            "NW_CODE int $_run($ *instance) {\n"
            "    return $_threads_run(nw_threads_of(instance), %s, instance->arena,\n"
            "            nw_state(instance), instance->weights);\n"
            "}\n"
            "\n"
            "NW_CODE void $_close($ *instance) { $_threads_stop(nw_threads_of(instance)); }\n",
            steps);
}

static const char *offset_of(const nw_emitter *emitter, const nw_view *view) {
    const nw_buffer *buffer = view->buffer;
    if (!buffer || buffer->kind == NW_BUFFER_CONSTANT || buffer->kind == NW_BUFFER_STATE)
        nw_fail(emitter->job, "internal error: an input or an output is not in the arena");
    return nw_format(emitter->job, "%zu", nw_ram_offset(emitter, view));
}

/* Ends a function with a table and a look into it. A switch would take GCC quadratic time. */
static void define_lookup(nw_emitter *emitter, const char *table, nw_names rows,
                          const char *result) {
    if (rows.count == 0)
        nw_emit_text(emitter, "    (void)instance, (void)index;\n    return NULL;\n}\n");
    else
        NW_EMIT(emitter, "%s};\n    return index >= 0 && index < %d ? %s : NULL;\n}\n",
                nw_comma_list(emitter->job,
                              nw_format(emitter->job, "    static const %s = {", table), rows,
                              "        "),
                rows.count, result);
}

static void define_accessors(nw_emitter *emitter, const nw_side *tensors) {
    NW_EMIT(emitter, "\nNW_CODE %svoid *$_%s($ *instance, int index) {\n", tensors->qualifier,
            tensors->word);
    nw_names offsets = {0};
    for (int i = 0; i < tensors->identifiers.count; i++)
        NW_PUSH(emitter->job, offsets, offset_of(emitter, &tensors->ports[i].view));
    define_lookup(emitter, "size_t offsets[]", offsets, "instance->arena + offsets[index]");
    for (int i = 0; i < tensors->identifiers.count; i++)
        NW_EMIT(emitter, "\nNW_CODE %s {\n    return $_%s(instance, %d);\n}\n",
                nw_accessor_prototype(emitter, tensors, i), tensors->word, i);
}

static void define_output_shapes(nw_emitter *emitter) {
    nw_job *job = emitter->job;
    nw_emit_pattern(emitter,
                    "\nNW_CODE const int32_t *$_shape_of_output($ *instance, int index) {\n"
                    "    (void)instance;\n");
    nw_names shapes = {0};
    int rank = 1;
    NW_FOR_EACH (port, emitter->program->outputs) {
        if (port->shape.buffer)
            NW_EMIT(emitter,
                    "    if (index == %d)\n        return (const void *)(instance->arena + %s);\n",
                    shapes.count, offset_of(emitter, &port->shape));
        NW_PUSH(job, shapes, nw_format(job, "{%s}", nw_dims_text(job, &port->view.layout.shape)));
        rank = nw_max(rank, port->view.layout.shape.rank);
    }
    define_lookup(emitter, nw_format(job, "int32_t shapes[][%d]", rank), shapes, "shapes[index]");
}

static void define_reset(nw_emitter *emitter, const nw_weights *weights) {
    nw_emit_pattern(emitter, "\nNW_CODE void $_reset($ *instance) {\n");
    if (emitter->program->states.count == 0)
        nw_emit_text(emitter, "    (void)instance;\n");
    NW_FOR_EACH (state, emitter->program->states) {
        bool copies = state->initial.buffer;
        NW_EMIT(emitter, "    %s(nw_state(instance) + %zu, %s, %zu);\n",
                copies ? "memcpy" : "memset", state->view.buffer->offset,
                copies ? nw_weights_address(emitter, weights, &state->initial, "instance->weights")
                       : "0",
                state->view.buffer->size);
    }
    nw_emit_text(emitter, "}\n");
}

static void write_definitions(nw_emitter *emitter, const nw_weights *weights,
                              const nw_side sides[2]) {
    const nw_target *target = emitter->program->target;
    nw_emit_begin_source(emitter, "$.c");
    nw_emit_pattern(emitter, "#include \"$.h\"\n\n#include <string.h>\n");
    if (nw_program_memory_bytes(emitter->program) > INT32_MAX || weights->size > INT32_MAX)
        nw_emit_pattern(emitter,
                        "\n#if @_MEMORY_BYTES > PTRDIFF_MAX || @_WEIGHTS_BYTES > PTRDIFF_MAX\n"
                        "#error \"This model needs a processor with 64-bit addresses.\"\n"
                        "#endif\n");
    nw_emit_section_macro(emitter, "CODE");
    nw_emit_text(emitter, "\n");
    for (int part = 0; weights->form != NW_WEIGHTS_IN_FILE && part < weights->parts.count; part++)
        NW_EMIT(emitter, "const unsigned char *$_weights_%d(void);\n", part);
    for (int i = 0; i < target->isa_count; i++)
        NW_EMIT(emitter, "%s;\n", nw_steps_prototype(emitter, target->isas[i]));
    NW_EMIT(emitter,
            "\n"
            "typedef int nw_steps(%s);\n"
            "\n"
            "/* The state follows it. The arena holds every other tensor. */\n"
            "struct $ {\n"
            "    unsigned char *arena;\n"
            "    const unsigned char *weights;\n"
            "%s"
            "};\n"
            "\n"
            "NW_CODE static unsigned char *nw_state($ *instance) {\n"
            "    return (unsigned char *)instance + %zu;\n"
            "}\n",
            nw_steps_parameters(emitter->program),
            has_choice(emitter) ? "    nw_steps *steps;\n" : "",
            nw_instance_bytes(emitter->program));
    if (emitter->program->threads > 1) {
        NW_EMIT(emitter,
                "\nNW_CODE static void *nw_threads_of($ *instance) { return (char *)instance + %d; "
                "}\n\n",
                NW_THREADS_OFFSET);
        nw_declare_threads(emitter);
    }
    nw_define_choice(emitter);
    define_init(emitter, weights);
    define_accessors(emitter, &sides[0]);
    define_accessors(emitter, &sides[1]);
    define_output_shapes(emitter);
    define_reset(emitter, weights);
    define_run(emitter);
}

void nw_emit_interface(nw_emitter *emitter, const nw_weights *weights) {
    nw_side sides[2];
    nw_find_sides(emitter, sides);
    nw_emit_header(emitter, weights, sides);
    write_definitions(emitter, weights, sides);
}
