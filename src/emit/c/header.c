#include "emit/c/header.h"

#include "emit/c/hook.h"
#include "emit/c/spelling.h"

static nw_side side_of(nw_job *job, const char *word, const char *qualifier,
                       const nw_program_port *ports, int count) {
    nw_names names = {0};
    for (int i = 0; i < count; i++)
        NW_PUSH(job, names, ports[i].name);
    return (nw_side){word, qualifier, ports, nw_c_identifiers(job, names)};
}

void nw_find_sides(const nw_emitter *emitter, nw_side sides[2]) {
    const nw_program *program = emitter->program;
    sides[0] = side_of(emitter->job, "input", "", program->inputs.items, program->inputs.count);
    sides[1] =
        side_of(emitter->job, "output", "const ", program->outputs.items, program->outputs.count);
}

const char *nw_accessor_prototype(const nw_emitter *emitter, const nw_side *tensors, int index) {
    return nw_format(emitter->job, nw_named(emitter, "%s%s *$_%s_%s($ *instance)"),
                     tensors->qualifier, nw_dtypes[tensors->ports[index].view.dtype].c_type,
                     tensors->word, tensors->identifiers.items[index]);
}

const char *nw_dims_text(nw_job *job, const nw_shape *shape) {
    return shape->rank > 0 ? nw_replaced(job, nw_shape_text(job, shape), "x", ", ") : "1";
}

void nw_describe_tensor(nw_emitter *emitter, const nw_side *tensors, int index) {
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
    NW_EMIT(emitter, "#define %s_SHAPE {%s}\n", macro, nw_dims_text(job, &type.shape));
    NW_EMIT(emitter, "#define %s_ELEMENTS %d\n", macro, nw_shape_count(&type.shape));
    NW_EMIT(emitter, "#define %s_BYTES %zu\n", macro, nw_type_bytes(&type));
    nw_quantization quantization = tensors->ports[index].quantization;
    if (quantization.scale != 0) {
        NW_EMIT(emitter, "#define %s_SCALE %#.9gf\n", macro, quantization.scale);
        NW_EMIT(emitter, "#define %s_ZERO_POINT (%d)\n", macro, quantization.zero_point);
    }
}

static void declare_tensor(nw_emitter *emitter, const nw_side *tensors, int index) {
    nw_describe_tensor(emitter, tensors, index);
    if (tensors->ports[index].shape.buffer)
        nw_emit_pattern(
            emitter,
            "/* Those are its largest sizes. $_shape_of_output() gives the true ones. */\n");
    NW_EMIT(emitter, "%s;\n", nw_accessor_prototype(emitter, tensors, index));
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
            "/* Its two parts: what an instance must keep, and what instances may share. */\n"
            "#define @_STATE_BYTES %zu\n"
            "#define @_SCRATCH_BYTES %zu\n"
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
            "#define @_INDEX_OUT_OF_RANGE %d\n"
            "#define @_CUSTOM_KERNEL_FAILED %d\n"
            "#define @_TOO_MANY_TURNS %d\n",
            nw_program_memory_bytes(program), program->target->alignment,
            nw_instance_bytes(program) + program->state_bytes,
            program->arena_bytes - program->state_bytes,
            nw_named(emitter, weights->form == NW_WEIGHTS_IN_FILE ? "are the file $.weights"
                                                                  : "are part of the program"),
            weights->form != NW_WEIGHTS_IN_FILE, weights->size, NW_WEIGHTS_ALIGN, program->threads,
            program->inputs.count, program->outputs.count, NW_INDEX_OUT_OF_RANGE, NW_CUSTOM_FAILED,
            NW_TOO_MANY_TURNS);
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
        "/* The same, in two parts. Inputs and outputs lie in `scratch`, and last only until\n"
        " * another instance uses it. */\n"
        "$ *$_init_with_scratch(void *state, void *scratch, const void *weights);\n"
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

void nw_emit_header(nw_emitter *emitter, const nw_weights *weights, const nw_side sides[2]) {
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
    nw_declare_hook(emitter);
    for (const nw_side *tensors = sides; tensors < sides + 2; tensors++)
        for (int i = 0; i < tensors->identifiers.count; i++)
            declare_tensor(emitter, tensors, i);
    nw_emit_text(emitter, "\n"
                          "#ifdef __cplusplus\n"
                          "}\n"
                          "#endif\n"
                          "\n"
                          "#endif\n");
}
