#include "harness.h"

#include "emit/c/emitter.h"

#include <ctype.h>
#include <string.h>

/* A record is this, and then `count` elements. One with a negative step starts a run. */
typedef struct {
    int32_t step, first, count;
} heading;

static const char wrapping[] =
    "static int nw_run_harnessed($ *instance);\n"
    "#define $_run nw_run_harnessed\n"
    "#include \"$_main.c\"\n"
    "#undef $_run\n"
    "\n"
    "static FILE *nw_records;\n"
    "\n"
    "#ifdef @_HOOK\n"
    "/* A record is one write, so that those of several threads stay whole. */\n"
    "void @_HOOK(const $_step *step, const void *output, int32_t first, int32_t count) {\n"
    "    struct { int32_t step, first, count; char data[1024]; } record = {0, 0, 0, {0}};\n"
    "    int size = step->element_bytes;\n"
    "    ptrdiff_t start = 0;\n"
    "    record.step = step->index;\n"
    "    for (int32_t i = 0; i < count; i++) {\n"
    "        ptrdiff_t offset = 0;\n"
    "        for (int32_t axis = step->rank, rest = first + i; axis-- > 0; rest /= "
    "step->shape[axis])\n"
    "            offset += (ptrdiff_t)(rest % step->shape[axis]) * step->strides[axis];\n"
    "        start = i == 0 ? offset : start;\n"
    "        record.first = first + i - record.count;\n"
    "        memcpy(record.data + size * record.count++,\n"
    "               (const char *)output + (offset - start) * size, (size_t)size);\n"
    "        if (size * record.count == (int)sizeof record.data || i + 1 == count) {\n"
    "            fwrite(&record, 3 * sizeof(int32_t) + (size_t)(size * record.count), 1, "
    "nw_records);\n"
    "            record.count = 0;\n"
    "        }\n"
    "    }\n"
    "}\n"
    "#endif\n"
    "\n"
    "/* A run may overwrite its inputs, so each starts from a copy. */\n"
    "static int nw_run_harnessed($ *instance) {\n"
    "    static const int32_t new_run[3] = {-1, 0, 0};\n"
    "    void *copies[@_INPUT_COUNT + 1] = {NULL};\n"
    "    int status = 0;\n"
    "#ifdef @_HOOK\n"
    "    if (!(nw_records = fopen(NW_RECORDS, \"wb\")))\n"
    "        exit(nw_cannot(\"write\", NW_RECORDS));\n"
    "#endif\n"
    "    for (int run = 0; run < NW_RUNS && status == 0; run++) {\n"
    "        for (int i = 0; NW_RUNS > 1 && i < @_INPUT_COUNT; i++) {\n"
    "            size_t bytes = nw_extent_of(&nw_inputs[i], nw_inputs[i].dims).bytes;\n"
    "            if (run > 0)\n"
    "                memcpy($_input(instance, i), copies[i], bytes);\n"
    "            else if ((copies[i] = malloc(bytes + 1)))\n"
    "                memcpy(copies[i], $_input(instance, i), bytes);\n"
    "            else\n"
    "                exit(nw_complain(NW_FAILED, \"out of memory\"));\n"
    "        }\n"
    "        if (nw_records)\n"
    "            fwrite(new_run, sizeof new_run, 1, nw_records);\n"
    "        status = $_run(instance);\n"
    "    }\n"
    "    for (int i = 0; i < @_INPUT_COUNT; i++)\n"
    "        free(copies[i]);\n"
    "    if (nw_records && (ferror(nw_records) || fclose(nw_records) != 0))\n"
    "        exit(nw_cannot(\"write\", NW_RECORDS));\n"
    "    return status;\n"
    "}\n";

const char *harness_source(const verification *self, const char *records) {
    nw_text text = nw_text_new(self->job);
    nw_text_print(&text, "#include \"%s.h\"\n\n#define NW_RUNS %d\n#define NW_RECORDS \"",
                  self->emit.name, self->runs);
    for (const unsigned char *byte = (const unsigned char *)records; *byte; byte++)
        nw_text_print(&text, isalnum(*byte) || *byte == '/' ? "%c" : "\\%03o", *byte);
    nw_text_print(&text, "\"\n\n%s",
                  nw_named(&(nw_emitter){self->job, .options = &self->emit}, wrapping));
    return text.chars;
}

static _Noreturn void refuse_records(nw_job *job) {
    nw_fail(job, "the program's record of its steps is damaged");
}

typedef struct {
    char *data;
    bool *is_written;
} open_turn;

/* The steps of a stream take turns, and its threads come in any order. But one group is done before
 * the next starts, so a change of group shows that a loop has come round. */
turns *read_records(const verification *self, nw_bytes records) {
    nw_job *job = self->job;
    const nw_program *program = self->model.program;
    turns *by_step = NW_NEW_ARRAY(job, turns, program->steps.count);
    open_turn *open = NW_NEW_ARRAY(job, open_turn, program->steps.count);
    nw_step_group group = {0};
    for (size_t at = 0; at < records.size;) {
        heading head;
        if (records.size - at < sizeof head)
            refuse_records(job);
        memcpy(&head, records.data + at, sizeof head);
        at += sizeof head;
        if (head.step < group.first || head.step >= group.first + group.count) {
            memset(open + group.first, 0, (size_t)group.count * sizeof *open);
            group = (nw_step_group){0};
        }
        if (head.step < 0)
            continue;
        if (head.step >= program->steps.count)
            refuse_records(job);
        const nw_step *step = &program->steps.items[head.step];
        size_t size = (size_t)nw_dtypes[step->output.dtype].size;
        int count = nw_shape_count(&step->output.layout.shape);
        if (head.first < 0 || head.count < 0 || head.count > count - head.first ||
            (records.size - at) / size < (size_t)head.count)
            refuse_records(job);
        group = step->group;
        open_turn *now = &open[head.step];
        if (!now->data) {
            *now =
                (open_turn){nw_allocate(job, (size_t)count, size), NW_NEW_ARRAY(job, bool, count)};
            NW_PUSH(job, by_step[head.step], (turn){now->data, now->is_written});
        }
        memcpy(now->data + head.first * size, records.data + at, head.count * size);
        memset(now->is_written + head.first, true, (size_t)head.count);
        at += head.count * size;
    }
    return by_step;
}
