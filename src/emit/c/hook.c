#include "emit/c/hook.h"

#include "emit/c/spelling.h"

void nw_declare_hook(nw_emitter *emitter) {
    NW_EMIT(emitter,
            "\n"
            "#define @_STEP_COUNT %d\n"
            "\n"
            "#ifdef @_HOOK\n"
            "typedef struct {\n"
            "    int index;\n"
            "    const char *kernel, *nodes; /* The source nodes, with \", \" between. */\n"
            "    const char *dtype;          /* This and the rest describe its output. */\n"
            "    int element_bytes, rank;\n"
            "    int32_t shape[%d], strides[%d];\n"
            "} $_step;\n"
            "\n"
            "/* The application defines it. Before a step, `output` is NULL. After it, `output`\n"
            " * points at element `first` in row-major order, the first of `count` new ones. */\n"
            "void @_HOOK(const $_step *step, const void *output, int32_t first, int32_t count);\n"
            "#endif\n",
            emitter->program->steps.count, NW_MAX_RANK, NW_MAX_RANK);
}

static const char *numbers_text(nw_job *job, const int *numbers, int count) {
    nw_text text = nw_text_new(job);
    for (int i = 0; i < count; i++)
        nw_text_print(&text, "%s%d", i > 0 ? ", " : "", numbers[i]);
    return count > 0 ? text.chars : "0";
}

static void print_step(nw_emitter *emitter, int index) {
    nw_job *job = emitter->job;
    const nw_step *step = &emitter->program->steps.items[index];
    const nw_layout *layout = &step->output.layout;
    nw_text nodes = nw_text_new(job);
    NW_FOR_EACH (node, step->nodes)
        nw_text_print(&nodes, "%s%s", node == step->nodes.items ? "" : ", ",
                      nw_c_escaped(job, *node));
    NW_EMIT(emitter, "    {%d, \"%s\", \"%s\",\n     \"%s\", %d, %d, {%s}, {%s}},\n", index,
            nw_step_name(step), nodes.chars, nw_dtypes[step->output.dtype].name,
            nw_dtypes[step->output.dtype].size, layout->shape.rank,
            numbers_text(job, layout->shape.dims, layout->shape.rank),
            numbers_text(job, layout->strides, layout->shape.rank));
}

void nw_define_hook(nw_emitter *emitter) {
    if (emitter->program->steps.count == 0)
        return;
    nw_emit_pattern(emitter, "\n"
                             "#ifdef @_HOOK\n"
                             "#include \"$.h\"\n"
                             "\n"
                             "static const $_step nw_step_table[] = {\n");
    for (int i = 0; i < emitter->program->steps.count; i++)
        print_step(emitter, i);
    nw_emit_pattern(
        emitter,
        "};\n"
        "\n"
        "NW_CODE static void nw_after(int index, const unsigned char *output, int32_t begin,\n"
        "        int32_t end, int32_t skipped) {\n"
        "    ptrdiff_t offset = -skipped;\n"
        "    for (int32_t axis = nw_step_table[index].rank, rest = begin; rest > 0 && axis-- > 0;) "
        "{\n"
        "        int32_t size = nw_step_table[index].shape[axis];\n"
        "        offset += (ptrdiff_t)(rest % size) * nw_step_table[index].strides[axis];\n"
        "        rest /= size;\n"
        "    }\n"
        "    if (begin < end)\n"
        "        output += offset * nw_step_table[index].element_bytes;\n"
        "    @_HOOK(&nw_step_table[index], output, begin, end - begin);\n"
        "}\n"
        "\n"
        "#define NW_BEFORE(index) @_HOOK(&nw_step_table[index], NULL, 0, 0)\n"
        "#define NW_AFTER nw_after\n"
        "#else\n"
        "#define NW_BEFORE(index) (void)0\n"
        "#define NW_AFTER(index, output, begin, end, skipped) (void)0\n"
        "#endif\n");
}
