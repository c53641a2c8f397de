#include "emit/c/weights.h"

#include "emit/c/bytes.h"

#include "base/table.h"

#include <inttypes.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    HEADER_BYTES = NW_WEIGHTS_HEADER_WORDS * sizeof(uint32_t),
    PART_BYTES = 4 << 20,       /* Of strings, unless one constant is larger. */
    MOST_EMBEDDED = 2000000000, /* A program and its data must stay within 32-bit offsets. */
};

static const char file_pattern[] = "$.weights";
static const char assembled_pattern[] = "$_weights_0.c.bin";

static const char *part_pattern(nw_job *job, int part) {
    return nw_format(job, "$_weights_%d.c", part);
}

/* A device's constants follow the host's. */
static size_t start_of(const nw_program *program, const nw_buffer *constant) {
    return HEADER_BYTES + constant->offset +
           (constant->space == NW_DEVICE ? nw_aligned(program, program->weights_bytes) : 0);
}

size_t nw_weights_position(const nw_program *program, const nw_view *view) {
    return start_of(program, view->buffer) + nw_view_start(view);
}

static uint64_t hash_number(uint64_t hash, uint64_t number) {
    return nw_hash(hash, &number, sizeof number);
}

static uint64_t hash_view(uint64_t hash, const nw_view *view) {
    if (!view->buffer)
        return hash_number(hash, UINT64_MAX);
    hash = hash_number(hash, view->buffer->kind);
    return hash_number(hash, view->buffer->offset + nw_view_start(view));
}

static uint64_t hash_program(const nw_program *program) {
    uint64_t hash = nw_hash(0, program->target->name, strlen(program->target->name));
    NW_FOR_EACH (step, program->steps) {
        const nw_kernel_info *kernel = &nw_kernels[step->kernel];
        hash = nw_hash(hash, kernel->name, strlen(kernel->name));
        hash = nw_hash(hash, step->params, kernel->params_size);
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            hash = hash_view(hash, &step->inputs[i]);
        hash = hash_view(hash, &step->output);
    }
    NW_FOR_EACH (buffer, program->buffers)
        if ((*buffer)->kind == NW_BUFFER_CONSTANT)
            hash = nw_hash(hash, (*buffer)->data, (*buffer)->size);
    return hash;
}

static void split_into_parts(const nw_emitter *emitter, nw_weights *weights) {
    NW_FOR_EACH (item, emitter->program->buffers) {
        const nw_buffer *buffer = *item;
        if (buffer->kind != NW_BUFFER_CONSTANT || buffer->offset == 0 || buffer->size == 0)
            continue;
        size_t start = HEADER_BYTES + buffer->offset;
        if (start + buffer->size - weights->parts.items[weights->parts.count - 1] > PART_BYTES)
            NW_PUSH(emitter->job, weights->parts, start);
    }
}

nw_weights nw_weights_lay_out(const nw_emitter *emitter) {
    const nw_program *program = emitter->program;
    nw_weights weights = {.hash = hash_program(program),
                          .size = HEADER_BYTES + program->weights_bytes};
    if (program->device_weights_bytes > 0)
        weights.size = HEADER_BYTES + nw_aligned(program, program->weights_bytes) +
                       program->device_weights_bytes;
    if (emitter->options->weights_file)
        weights.form = NW_WEIGHTS_IN_FILE;
    else if (weights.size > MOST_EMBEDDED)
        nw_fail(emitter->job, "%zu bytes of weights are too many to embed; pass --weights file",
                weights.size);
    else if (program->target->embeds_strings)
        weights.form = NW_WEIGHTS_IN_STRINGS;
    else
        weights.form = NW_WEIGHTS_ASSEMBLED;

    uint64_t fields[] = {0, FORMAT_VERSION, weights.size, weights.hash};
    memcpy(fields, NW_WEIGHTS_MAGIC, sizeof fields[0]);
    memcpy(weights.header, fields, sizeof fields);

    NW_PUSH(emitter->job, weights.parts, 0);
    if (weights.form == NW_WEIGHTS_IN_STRINGS)
        split_into_parts(emitter, &weights);
    return weights;
}

const char *nw_weights_address(const nw_emitter *emitter, const nw_weights *weights,
                               const nw_view *view, const char *first_part) {
    size_t start = HEADER_BYTES + view->buffer->offset;
    int part = weights->parts.count - 1;
    while (weights->parts.items[part] > start)
        part--;
    size_t offset = start - weights->parts.items[part] + nw_view_start(view);
    if (part == 0)
        return nw_format(emitter->job, "%s + %zu", first_part, offset);
    return nw_format(emitter->job, nw_named(emitter, "$_weights_%d() + %zu"), part, offset);
}

typedef void byte_sink(void *state, const void *bytes, size_t size);

/* The weights from `begin` up to `end`, where no constant straddles either. */
static void pour(const nw_emitter *emitter, const nw_weights *weights, size_t begin, size_t end,
                 byte_sink *sink, void *state) {
    static const char padding[HEADER_BYTES];
    size_t position = begin;
    if (begin == 0)
        sink(state, weights->header, position = HEADER_BYTES);
    for (nw_space space = NW_HOST; space < NW_SPACE_COUNT; space++) {
        NW_FOR_EACH (buffer, emitter->program->buffers) {
            size_t start = start_of(emitter->program, *buffer);
            if ((*buffer)->kind == NW_BUFFER_CONSTANT && (*buffer)->space == space &&
                start >= begin && start < end) {
                sink(state, padding, start - position);
                sink(state, (*buffer)->data, (*buffer)->size);
                position = start + (*buffer)->size;
            }
        }
    }
    sink(state, padding, end - position);
}

static void into_file(void *files, const void *bytes, size_t size) {
    nw_files_write(files, bytes, size);
}

static void into_text(void *text, const void *bytes, size_t size) {
    nw_text_append(text, bytes, size);
}

/* `bytes` is room that the parts use in turn. */
static void write_strings(nw_emitter *emitter, const nw_weights *weights, int part,
                          nw_text *bytes) {
    size_t begin = weights->parts.items[part];
    size_t end = part + 1 < weights->parts.count ? weights->parts.items[part + 1] : weights->size;
    bytes->size = 0;
    pour(emitter, weights, begin, end, into_text, bytes);
    nw_emit_begin_source(emitter, part_pattern(emitter->job, part));
    nw_emit_section_macro(emitter, "CODE");
    nw_emit_section_macro(emitter, "WEIGHTS");
    NW_EMIT(emitter,
            "\n/* The weights from byte %zu up to %zu, in rows that fit an ISO C string. */\n",
            begin, end);
    nw_emit_text(emitter, "NW_WEIGHTS ");
    /* Numbered, so that a build may join parts into one translation unit. */
    nw_emit_bytes(emitter, nw_format(emitter->job, "nw_part_%d", part), bytes);
    NW_EMIT(emitter,
            "\n"
            "const unsigned char *$_weights_%d(void);\n"
            "NW_CODE const unsigned char *$_weights_%d(void) {\n"
            "    return (const unsigned char *)&nw_part_%d;\n"
            "}\n",
            part, part, part);
}

/* Under link-time optimization a symbol of the assembler's must be global, and does not draw its
 * file out of an archive. The accessor, being C, does. */
static void write_assembly(nw_emitter *emitter, const nw_weights *weights) {
    nw_emit_begin_source(emitter, part_pattern(emitter->job, 0));
    nw_emit_section_macro(emitter, "CODE");
    NW_EMIT(emitter,
            "\n"
            "#include <stddef.h>\n"
            "#include <stdint.h>\n"
            "\n"
            "#ifndef __ELF__\n"
            "#error \"Embedded weights need an ELF system: generate with --weights file.\"\n"
            "#endif\n"
            "\n"
            "/* The assembler reads the weights from this file's path with \".bin\" added. Where\n"
            " * __FILE__ does not lead here, define @_WEIGHTS_SOURCE as that path, in quotes. */\n"
            "#ifndef @_WEIGHTS_SOURCE\n"
            "#define @_WEIGHTS_SOURCE __FILE__\n"
            "#endif\n"
            "#ifndef @_WEIGHTS_SECTION\n"
            "#define @_WEIGHTS_SECTION \".rodata.$_weights\"\n"
            "#endif\n"
            "#define NW_QUOTE_TEXT(text) #text\n"
            "#define NW_QUOTE(text) NW_QUOTE_TEXT(text)\n"
            "\n"
            "__asm__(\"# The hash makes a build notice new weights: %016" PRIx64 "\\n\"\n"
            "        \".pushsection \" @_WEIGHTS_SECTION \", \\\"a\\\", %%progbits\\n\"\n"
            "        \".balign %d\\n\"\n"
            "        \".globl $_weights_begin, $_weights_end\\n\"\n"
            "        \".hidden $_weights_begin, $_weights_end\\n\"\n"
            "        \"$_weights_begin:\\n\"\n"
            "        \".irp source, \" NW_QUOTE(@_WEIGHTS_SOURCE) \"\\n\"\n"
            "        \".incbin \\\"\\\\source\\\\().bin\\\"\\n\"\n"
            "        \".endr\\n\"\n"
            "        \"$_weights_end:\\n\"\n"
            "        \".popsection\");\n"
            "\n"
            "extern const unsigned char $_weights_begin[], $_weights_end[];\n"
            "\n"
            "/* NULL if the assembler was given a file of another size. */\n"
            "const unsigned char *$_weights_0(void);\n"
            "NW_CODE const unsigned char *$_weights_0(void) {\n"
            "    uintptr_t size = (uintptr_t)$_weights_end - (uintptr_t)$_weights_begin;\n"
            "    return size == %zu ? $_weights_begin : NULL;\n"
            "}\n",
            weights->hash, emitter->program->target->alignment, weights->size);
}

void nw_emit_weights(nw_emitter *emitter, const nw_weights *weights) {
    if (weights->form == NW_WEIGHTS_IN_STRINGS) {
        nw_text bytes = nw_text_new(emitter->job);
        for (int part = 0; part < weights->parts.count; part++)
            write_strings(emitter, weights, part, &bytes);
        return;
    }
    nw_emit_begin(emitter, weights->form == NW_WEIGHTS_IN_FILE ? file_pattern : assembled_pattern);
    pour(emitter, weights, 0, weights->size, into_file, emitter->files);
    if (weights->form == NW_WEIGHTS_ASSEMBLED)
        write_assembly(emitter, weights);
}

void nw_emit_remove_stale_weights(nw_emitter *emitter) {
    nw_emit_remove_stale(emitter, file_pattern);
    nw_emit_remove_stale(emitter, assembled_pattern);
    int part = 0;
    while (nw_emit_remove_stale(emitter, part_pattern(emitter->job, part)))
        part++;
}
