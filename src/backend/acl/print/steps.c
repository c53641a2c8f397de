/* Each step as a call of cxx/network.hpp, after the tensor that it starts. */
#include "backend/acl/layer.h"
#include "backend/acl/print/parts.h"
#include "base/limits.h"
#include "emit/c/spelling.h"
#include "plan/lifetimes.h"

#include <string.h>

/* A buffer, and those that take over its bytes in turn, which must have its padding too. */
typedef struct {
    int number; /* That of the step that first writes it. */
    int last_step;
} storage;

typedef struct {
    nw_writer *writer;
    nw_job *job;
    const nw_program *program;
    storage **storages; /* By the id of a buffer. */
} printer;

static storage **find_storages(nw_job *job, const nw_program *program) {
    storage **storages = NW_NEW_ARRAY(job, storage *, program->buffers.count);
    for (int i = 0; i < program->steps.count; i++) {
        const nw_buffer *output = program->steps.items[i].output.buffer;
        if (!output || output->space == NW_HOST || storages[output->id])
            continue;
        const nw_buffer *under = nw_overwritten_by(&program->steps.items[i], i);
        storages[output->id] = under ? storages[under->id]
                                     : nw_duplicate(job, &(storage){.number = i}, sizeof(storage));
        storages[output->id]->last_step = output->last_step;
    }
    return storages;
}

static const char *type_text(nw_dtype dtype) {
    static const char *const names[NW_DTYPE_COUNT] = {[NW_F32] = "Type::F32",
                                                      [NW_I8] = "Type::QASYMM8_SIGNED",
                                                      [NW_U8] = "Type::QASYMM8",
                                                      [NW_I32] = "Type::S32"};
    return names[dtype];
}

static const char *sizes_text(nw_job *job, const nw_shape *shape) {
    int sizes[NW_ACL_MAX_RANK];
    for (int i = 0; i < NW_ACL_MAX_RANK; i++)
        sizes[i] = nw_acl_size(shape, i);
    return nw_acl_list(job, sizes, nw_acl_rank(shape));
}

static const char *tensor_text(const printer *out, const nw_view *view) {
    nw_job *job = out->job;
    const nw_shape *whole = &view->buffer->shape, *shape = &view->layout.shape;
    const char *name = nw_format(job, "t%d", out->storages[view->buffer->id]->number);
    int start[NW_ACL_MAX_RANK];
    bool is_part = false;
    for (int i = 0, stride = 1; i < NW_ACL_MAX_RANK; stride *= nw_acl_size(whole, i++)) {
        int size = nw_acl_size(shape, i);
        start[i] = view->layout.offset / stride % nw_acl_size(whole, i);
        is_part |= size < nw_acl_size(whole, i);
        if (start[i] + size > nw_acl_size(whole, i) ||
            (size > 1 && view->layout.strides[shape->rank - 1 - i] != stride))
            nw_fail(job, "internal error: a view of %s is no sub-tensor; please report it", name);
    }
    return is_part ? nw_format(job, "%s.part(%s, %s)", name,
                               nw_acl_list(job, start, NW_ACL_MAX_RANK), sizes_text(job, shape))
                   : name;
}

/* `scales` is a constant with one for each channel, or NULL. */
static const char *operand_text(const printer *out, const nw_view *view,
                                nw_quantization quantization, const nw_view *scales) {
    nw_job *job = out->job;
    if (!view->buffer)
        return "nullptr";
    const char *text = view->buffer->kind != NW_BUFFER_CONSTANT
                           ? tensor_text(out, view)
                           : nw_format(job, "constant(%s, %s, %zu)",
                                       scales ? "Type::QSYMM8_PER_CHANNEL" : type_text(view->dtype),
                                       sizes_text(job, &view->layout.shape),
                                       nw_weights_position(out->program, view));
    if (scales)
        return nw_format(job, "%s.scaled_by(%zu, %d)", text,
                         nw_weights_position(out->program, scales), scales->layout.shape.dims[0]);
    if (view->dtype == NW_F32 || (quantization.scale == 0 && quantization.zero_point == 0))
        return text;
    return nw_format(job, "%s.quantized(%s, %d)", text,
                     nw_c_float(job, quantization.scale == 0 ? 1 : quantization.scale),
                     quantization.zero_point);
}

static const char *name_text(nw_job *job, const nw_step *step) {
    nw_text names = nw_text_new(job);
    NW_FOR_EACH (node, step->nodes)
        nw_text_print(&names, "%s%s", names.size > 0 ? ", " : "", *node);
    return nw_format(job, "\"%s\"", nw_c_escaped(job, nw_printable(job, names.chars)));
}

static const char *class_text(const printer *out, const char *function) {
    static const struct {
        const char *function, *on_opencl;
    } irregular[] = {{"ElementwiseDivision", "acl::CLArithmeticDivision"},
                     {"Permute", "MappedPermute"}};
    bool is_cl = out->program->target->library == NW_ACL_CL;
    for (int i = 0; is_cl && i < NW_COUNT_OF(irregular); i++)
        if (strcmp(function, irregular[i].function) == 0)
            return irregular[i].on_opencl;
    return nw_format(out->job, "acl::%s%s", is_cl ? "CL" : "NE", function);
}

static void print_layer(const printer *out, const nw_step *step) {
    nw_job *job = out->job;
    const nw_acl_layer *layer = step->params;
    const nw_view *scales = &step->inputs[NW_ACL_SCALES];
    bool has_scales = layer->input_count <= NW_ACL_SCALES && scales->buffer;
    nw_names items = {0};
    NW_PUSH(job, items, name_text(job, step));
    for (int i = 0; i < layer->input_count; i++) {
        const char *text = operand_text(out, &step->inputs[i], layer->input_scales[i],
                                        has_scales && i == NW_WEIGHTS ? scales : NULL);
        NW_PUSH(job, items,
                nw_format(job, "%s%s%s", layer->takes_list && i == 0 ? "{" : "", text,
                          layer->takes_list && i == layer->input_count - 1 ? "}" : ""));
    }
    NW_PUSH(job, items, operand_text(out, &step->output, layer->output_scale, NULL));
    NW_FOR_EACH (argument, layer->arguments)
        NW_PUSH(job, items, *argument);
    nw_write_list(out->writer,
                  nw_format(job, "network.%s<%s>(", layer->takes_list ? "concat" : "layer",
                            class_text(out, layer->function)),
                  items, ");");
}

static const char *steering_text(const printer *out, const nw_step *step) {
    const nw_view *condition = &step->inputs[0];
    if (!condition->buffer)
        return nw_format(out->job, "network.jump(%d);", step->jump);
    bool is_constant = condition->buffer->kind == NW_BUFFER_CONSTANT;
    const char *arguments = nw_format(
        out->job, "network.%s() + %zu, %d", is_constant ? "host_weights" : "host",
        is_constant ? nw_weights_position(out->program, condition) : nw_view_offset(condition),
        step->jump);
    return step->may_not_end
               ? nw_format(out->job, "network.turn_or_jump(%s, %d);", arguments, NW_MAX_TURNS)
               : nw_format(out->job, "network.jump_unless(%s);", arguments);
}

static void print_step(const printer *out, const nw_step *step) {
    nw_writer *writer = out->writer;
    const nw_view *from = step->inputs, *to = &step->output;
    if (nw_step_steers(step))
        nw_write_line(writer, steering_text(out, step));
    else if (step->kernel == NW_KERNEL_FOREIGN)
        print_layer(out, step);
    else if (step->kernel != NW_KERNEL_TRANSFER)
        nw_write_list(writer, "network.on_host(",
                      (nw_names){(const char *[]){name_text(out->job, step),
                                                  nw_named(writer->emitter, NW_ACL_HOST_STEPS)},
                                 2},
                      ");");
    else if (to->buffer->space == NW_DEVICE)
        nw_write_line(writer, NW_FORMAT(writer, "network.upload(%zu, %s);", nw_view_offset(from),
                                        tensor_text(out, to)));
    else
        nw_write_line(writer, NW_FORMAT(writer, "network.download(%s, %zu);",
                                        tensor_text(out, from), nw_view_offset(to)));
}

void nw_acl_print_steps(nw_writer *writer) {
    nw_job *job = writer->emitter->job;
    const nw_program *program = writer->emitter->program;
    const printer out = {writer, job, program, find_storages(job, program)};
    for (int i = 0; i < program->steps.count; i++) {
        const nw_step *step = &program->steps.items[i];
        const nw_buffer *output = step->output.buffer;
        const storage *home = output ? out.storages[output->id] : NULL;
        nw_write_line(writer, "");
        nw_write_line(writer, NW_FORMAT(writer, "// Step %d: %s", i, nw_step_name(step)));
        if (home && home->number == i)
            nw_write_line(
                writer,
                NW_FORMAT(writer, "const Operand t%d = network.tensor(%s, %s, Plan{%zu, %d, %d});",
                          i, type_text(step->output.dtype), sizes_text(job, &output->shape),
                          output->offset, output->first_step, home->last_step));
        print_step(&out, step);
    }
}
