#include "emit/c/interface.h"

#include "emit/c/choice.h"
#include "emit/c/spelling.h"
#include "emit/c/steps.h"
#include "emit/c/threads.h"

#include <inttypes.h>

/* The inputs, or the outputs. */
typedef struct {
    const char *word;
    const char *qualifier; /* Of the elements that its accessors point at. */
    const nw_program_port *ports;
    nw_names identifiers;
} side;

static side side_of(nw_job *job, const char *word, const char *qualifier,
                    const nw_program_port *ports, int count) {
    nw_names names = {0};
    for (int i = 0; i < count; i++)
        NW_PUSH(job, names, ports[i].name);
    return (side){word, qualifier, ports, nw_c_identifiers(job, names)};
}

static const char *accessor_prototype(const nw_emitter *emitter, const side *tensors, int index) {
    return nw_format(emitter->job, nw_named(emitter, "%s%s *$_%s_%s($ *instance)"),
                     tensors->qualifier, nw_dtypes[tensors->ports[index].view.dtype].c_type,
                     tensors->word, tensors->identifiers.items[index]);
}

/* C has no empty initializer. */
static const char *dims_text(nw_job *job, const nw_shape *shape) {
    return shape->rank > 0 ? nw_replaced(job, nw_shape_text(job, shape), "x", ", ") : "1";
}

static void declare_tensor(nw_emitter *emitter, const side *tensors, int index) {
    nw_job *job = emitter->job;
    nw_type type = nw_view_type(&tensors->ports[index].view);
    const char *macro =
        nw_capitals(job, nw_format(job, "%s_%s_%s", emitter->options->name, tensors->word,
                                   tensors->identifiers.items[index]));
    NW_EMIT(emitter, "\n/* The %s \"%s\": %s. */\n", tensors->word,
            nw_c_escaped(job, tensors->ports[index].name), nw_type_text(job, &type));
    NW_EMIT(emitter, "#define %s_INDEX %d\n", macro, index);
    NW_EMIT(emitter, "#define %s_TYPE %s\n", macro, nw_dtypes[type.dtype].c_type);
    NW_EMIT(emitter, "#define %s_DTYPE \"%s\"\n", macro, nw_dtypes[type.dtype].name);
    NW_EMIT(emitter, "#define %s_RANK %d\n", macro, type.shape.rank);
    NW_EMIT(emitter, "#define %s_SHAPE {%s}\n", macro, dims_text(job, &type.shape));
    NW_EMIT(emitter, "#define %s_ELEMENTS %d\n", macro, nw_shape_count(&type.shape));
    NW_EMIT(emitter, "#define %s_BYTES %zu\n", macro, nw_type_bytes(&type));
    nw_quantization quantization = tensors->ports[index].quantization;
    if (quantization.scale != 0) {
        NW_EMIT(emitter, "#define %s_SCALE %#.9gf\n", macro, quantization.scale);
        NW_EMIT(emitter, "#define %s_ZERO_POINT (%d)\n", macro, quantization.zero_point);
    }
    if (tensors->ports[index].shape.buffer)
        nw_emit_pattern(
            emitter,
            "/* Those are its largest sizes. $_shape_of_output() gives the true ones. */\n");
    NW_EMIT(emitter, "%s;\n", accessor_prototype(emitter, tensors, index));
}

static void declare_sizes(nw_emitter *emitter, const nw_weights *weights) {
    const nw_program *program = emitter->program;
    NW_EMIT(emitter,
            "\n"
            "/* All the RAM of an instance but the stack: inputs, outputs, activations, scratch, "
            "state. */\n"
            "#define @_MEMORY_BYTES %zu\n"
            "#define @_MEMORY_ALIGN %d\n"
            "\n"
            "/* The weights, which %s. */\n"
            "#define @_WEIGHTS_EMBEDDED %d\n"
            "#define @_WEIGHTS_BYTES %zu\n"
            "#define @_WEIGHTS_ALIGN %d\n"
            "\n"
            "#define @_THREADS %d\n"
            "#define @_INPUT_COUNT %d\n"
            "#define @_OUTPUT_COUNT %d\n"
            "\n"
            "/* The bits of a failed run's result. */\n"
            "#define @_INDEX_OUT_OF_RANGE %d\n",
            nw_program_memory_bytes(program), program->target->alignment,
            nw_named(emitter, weights->form == NW_WEIGHTS_IN_FILE ? "are the file $.weights"
                                                                  : "are part of the program"),
            weights->form != NW_WEIGHTS_IN_FILE, weights->size, NW_WEIGHTS_ALIGN, program->threads,
            program->inputs.count, program->outputs.count, NW_INDEX_OUT_OF_RANGE);
}

static void declare_functions(nw_emitter *emitter, const nw_weights *weights) {
    NW_EMIT(
        emitter,
        "\n"
        "typedef struct $ $;\n"
        "\n"
        "/* Makes an instance in `memory`, which needs no clearing.\n"
        " * %s\n"
        " * Returns NULL for missing or misaligned memory, wrong weights or a wrong processor. */\n"
        "$ *$_init(void *memory, const void *weights);\n"
        "\n"
        "/* Dense tensors in the model's own order, types and layout. NULL past the last one. */\n"
        "void *$_input($ *instance, int index);\n"
        "const void *$_output($ *instance, int index);\n"
        "\n"
        "/* The size of each axis of an output, after a run. NULL past the last one. */\n"
        "const int32_t *$_shape_of_output($ *instance, int index);\n"
        "\n"
        "/* Returns 0, or else the outputs mean nothing.\n * %s */\n"
        "int $_run($ *instance);\n"
        "\n"
        "/* Gives the state that lasts from run to run, if there is any, its first value again. "
        "*/\n"
        "void $_reset($ *instance);\n"
        "\n"
        "/* Stops the instance's own threads, if it has any. */\n"
        "void $_close($ *instance);\n",
        weights->form == NW_WEIGHTS_IN_FILE
            ? "`weights` is the whole of the weights file, and must outlast the instance."
            : "`weights` is NULL, since they are embedded.",
        emitter->program->reuses_inputs
            ? "It may overwrite the inputs, and writing an input may overwrite the outputs."
            : "It leaves the inputs intact.");
}

static void declare_pool(nw_emitter *emitter) {
    NW_EMIT(
        emitter,
        "\n"
        "/* Calls task(argument, i) for each i below `count`, in any order and on any threads,\n"
        " * and returns when all have returned. */\n"
        "typedef void $_pool(void *pool, void (*task)(void *argument, int index), void *argument,\n"
        "        int count);\n"
        "\n"
        "/* Like $_init(), which starts %d more POSIX threads. This starts none: each run calls\n"
        " * run_on_pool(pool, ...) once. Define @_NO_PTHREADS to build without POSIX threads. */\n"
        "$ *$_init_with_pool(void *memory, const void *weights, $_pool *run_on_pool, void "
        "*pool);\n",
        emitter->program->threads - 1);
}

static void write_header(nw_emitter *emitter, const nw_weights *weights, const side sides[2]) {
    nw_emit_begin_source(emitter, "$.h");
    nw_emit_pattern(emitter, "#ifndef NW_GENERATED_@_H\n"
                             "#define NW_GENERATED_@_H\n"
                             "\n"
                             "#include <stddef.h>\n"
                             "#include <stdint.h>\n"
                             "\n"
                             "#ifdef __cplusplus\n"
                             "extern \"C\" {\n"
                             "#endif\n");
    declare_sizes(emitter, weights);
    declare_functions(emitter, weights);
    if (emitter->program->threads > 1)
        declare_pool(emitter);
    for (const side *tensors = sides; tensors < sides + 2; tensors++)
        for (int i = 0; i < tensors->identifiers.count; i++)
            declare_tensor(emitter, tensors, i);
    nw_emit_text(emitter, "\n"
                          "#ifdef __cplusplus\n"
                          "}\n"
                          "#endif\n"
                          "\n"
                          "#endif\n");
}

static void define_init(nw_emitter *emitter, const nw_weights *weights) {
    nw_job *job = emitter->job;
    bool threaded = emitter->program->threads > 1;
    int word_count = NW_WEIGHTS_HEADER_WORDS;
    while (weights->header[word_count - 1] == 0)
        word_count--;
    nw_names words = {0};
    for (int i = 0; i < word_count; i++)
        NW_PUSH(job, words, nw_format(job, "0x%08" PRIx32, weights->header[i]));
    NW_EMIT(emitter,
            "\n"
            "$ *$_init%s {\n"
            "    /* Being words, it also refuses a processor of the wrong byte order. */\n"
            "    static const uint32_t header[%d] = {\n"
            "%s};\n"
            "    struct $ *instance = memory;\n"
            "    if (!memory || (uintptr_t)memory %% @_MEMORY_ALIGN != 0)\n"
            "        return NULL;\n",
            threaded
                ? "_with_pool(void *memory, const void *weights, nw_pool *run_on_pool, void *pool)"
                : "(void *memory, const void *weights)",
            NW_WEIGHTS_HEADER_WORDS, nw_comma_list(job, "        ", words, "        "));
    if (weights->form != NW_WEIGHTS_IN_FILE)
        nw_emit_pattern(emitter, "    if (weights)\n"
                                 "        return NULL;\n"
                                 "    weights = $_weights_0();\n");
    nw_emit_pattern(emitter, "    if (!weights || (uintptr_t)weights % @_WEIGHTS_ALIGN != 0 ||\n"
                             "        memcmp(weights, header, sizeof header) != 0)\n"
                             "        return NULL;\n"
                             "    instance->weights = weights;\n"
                             "    instance->steps = nw_choose_steps();\n"
                             "    if (!instance->steps)\n"
                             "        return NULL;\n"
                             "    $_reset(instance);\n");
    if (threaded)
        nw_emit_pattern(emitter,
                        "    $_threads_start(nw_threads_of(instance), run_on_pool, pool);\n");
    nw_emit_text(emitter, "    return instance;\n}\n");
}

static void define_run(nw_emitter *emitter) {
    if (emitter->program->threads == 1) {
        nw_emit_pattern(emitter,
                        "\n"
                        "int $_run($ *instance) {\n"
                        "    return instance->steps(nw_arena(instance), instance->weights);\n"
                        "}\n"
                        "\n"
                        "void $_close($ *instance) { (void)instance; }\n");
        return;
    }
    nw_emit_pattern(
        emitter,
        "\n"
        "$ *$_init(void *memory, const void *weights) {\n"
        "    return $_init_with_pool(memory, weights, NULL, NULL);\n"
        "}\n"
        "\n"
        "int $_run($ *instance) {\n"
        "    return $_threads_run(nw_threads_of(instance), instance->steps, nw_arena(instance),\n"
        "            instance->weights);\n"
        "}\n"
        "\n"
        "void $_close($ *instance) { $_threads_stop(nw_threads_of(instance)); }\n");
}

static void define_accessors(nw_emitter *emitter, const side *tensors) {
    NW_EMIT(emitter, "\n%svoid *$_%s($ *instance, int index) {\n", tensors->qualifier,
            tensors->word);
    if (tensors->identifiers.count == 0)
        nw_emit_text(emitter, "    (void)instance;\n");
    nw_emit_text(emitter, "    switch (index) {\n");
    for (int i = 0; i < tensors->identifiers.count; i++) {
        const nw_view *view = &tensors->ports[i].view;
        if (!view->buffer || view->buffer->kind == NW_BUFFER_CONSTANT)
            nw_fail(emitter->job, "internal error: %s %d is not in the arena", tensors->word, i);
        NW_EMIT(emitter, "    case %d: return nw_arena(instance) + %zu;\n", i,
                view->buffer->offset + nw_view_start(view));
    }
    nw_emit_text(emitter, "    default: return NULL;\n"
                          "    }\n"
                          "}\n");
    for (int i = 0; i < tensors->identifiers.count; i++)
        NW_EMIT(emitter, "\n%s {\n    return $_%s(instance, %d);\n}\n",
                accessor_prototype(emitter, tensors, i), tensors->word, i);
}

static void define_output_shapes(nw_emitter *emitter) {
    nw_emit_pattern(emitter, "\nconst int32_t *$_shape_of_output($ *instance, int index) {\n"
                             "    (void)instance;\n"
                             "    switch (index) {\n");
    for (int i = 0; i < emitter->program->outputs.count; i++) {
        const nw_program_port *port = &emitter->program->outputs.items[i];
        if (port->shape.buffer)
            NW_EMIT(emitter, "    case %d: return (const void *)(nw_arena(instance) + %zu);\n", i,
                    port->shape.buffer->offset);
        else
            NW_EMIT(emitter,
                    "    case %d: {\n"
                    "        static const int32_t shape[] = {%s};\n"
                    "        return shape;\n"
                    "    }\n",
                    i, dims_text(emitter->job, &port->view.layout.shape));
    }
    nw_emit_text(emitter, "    default: return NULL;\n"
                          "    }\n"
                          "}\n");
}

static void define_reset(nw_emitter *emitter, const nw_weights *weights) {
    nw_emit_pattern(emitter, "\nvoid $_reset($ *instance) {\n");
    if (emitter->program->states.count == 0)
        nw_emit_text(emitter, "    (void)instance;\n");
    NW_FOR_EACH (state, emitter->program->states) {
        bool copies = state->initial.buffer;
        NW_EMIT(emitter, "    %s(nw_arena(instance) + %zu, %s, %zu);\n",
                copies ? "memcpy" : "memset", state->view.buffer->offset,
                copies ? nw_weights_address(emitter, weights, &state->initial, "instance->weights")
                       : "0",
                state->view.buffer->size);
    }
    nw_emit_text(emitter, "}\n");
}

static void write_definitions(nw_emitter *emitter, const nw_weights *weights, const side sides[2]) {
    const nw_target *target = emitter->program->target;
    nw_emit_begin_source(emitter, "$.c");
    nw_emit_pattern(emitter, "#include \"$.h\"\n\n#include <string.h>\n\n");
    for (int part = 0; weights->form != NW_WEIGHTS_IN_FILE && part < weights->parts.count; part++)
        NW_EMIT(emitter, "const unsigned char *$_weights_%d(void);\n", part);
    for (int i = 0; i < target->isa_count; i++)
        NW_EMIT(emitter, "%s;\n", nw_steps_prototype(emitter, target->isas[i]));
    NW_EMIT(
        emitter,
        "\n"
        "typedef int nw_steps(%s);\n"
        "\n"
        "/* It starts the memory. The arena, which holds every tensor, ends it. */\n"
        "struct $ {\n"
        "    nw_steps *steps;\n"
        "    const unsigned char *weights;\n"
        "};\n"
        "\n"
        "static unsigned char *nw_arena($ *instance) { return (unsigned char *)instance + %zu; }\n",
        nw_steps_parameters(emitter->program), nw_instance_bytes(emitter->program));
    if (emitter->program->threads > 1) {
        NW_EMIT(emitter,
                "\nstatic void *nw_threads_of($ *instance) { return (char *)instance + %d; }\n\n",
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
    const nw_program *program = emitter->program;
    const side sides[] = {
        side_of(emitter->job, "input", "", program->inputs.items, program->inputs.count),
        side_of(emitter->job, "output", "const ", program->outputs.items, program->outputs.count)};
    write_header(emitter, weights, sides);
    write_definitions(emitter, weights, sides);
}
