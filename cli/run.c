#include "commands.h"
#include "emit/report/report.h"
#include "import/tensor_file.h"
#include "instance.h"
#include "labels.h"

#include <stdlib.h>

static void refuse_missing_input(nw_job *job, const nnweld_tensor *input) {
    nw_type type = tensor_of(input).type;
    const char *name = nw_printable(job, input->name);
    nw_fail(job, "no file is given for the input '%s', which is %s; add one, as in %s=FILE.npy",
            name, nw_type_text(job, &type), name);
}

static void write_output(nw_request *asked, int index, const char *name, const nw_tensor *tensor) {
    nw_job *job = asked->job;
    nw_files_begin(asked->files,
                   nw_format(job, "%s/output_%d.%s", nw_value_of(asked, NW_OPTION_FOLDER), index,
                             nw_value_of(asked, NW_OPTION_FORMAT)));
    if (nw_value_is(asked, NW_OPTION_FORMAT, "pb"))
        nw_write_onnx_tensor(job, asked->files, name, tensor);
    else
        nw_write_npy(job, asked->files, tensor);
}

static int classes_of(const nnweld_tensor *output) {
    nw_tensor tensor = tensor_of(output);
    return class_count(&tensor.type.shape);
}

static void check_labels(const instance *model, const char *path, int count) {
    const nnweld_tensor *nearest = nnweld_output(model->handle, 0);
    for (int i = 1; i < nnweld_output_count(model->handle); i++) {
        const nnweld_tensor *output = nnweld_output(model->handle, i);
        if (abs(classes_of(output) - count) < abs(classes_of(nearest) - count))
            nearest = output;
    }
    nw_type type = tensor_of(nearest).type;
    if (count == 0 || classes_of(nearest) != count)
        refuse_labels(model->job, path, count, nearest->name, &type);
}

void run_command(nw_request *asked) {
    bool to_files = nw_has_option(asked, NW_OPTION_FOLDER);
    if (nw_has_option(asked, NW_OPTION_FORMAT) && !to_files)
        NW_MISUSE(asked->job, "--format is about the files that -o writes; add -o DIR");
    const char *labels_path = nw_value_of(asked, NW_OPTION_LABELS);
    nw_names labels = labels_path ? read_labels(asked->job, labels_path) : (nw_names){0};
    instance model = instance_new(asked, refuse_missing_input);
    instance_run_traced(&model, asked);
    if (labels_path)
        check_labels(&model, labels_path, labels.count);
    for (int i = 0; i < nnweld_output_count(model.handle); i++) {
        const nnweld_tensor *output = nnweld_output(model.handle, i);
        nw_tensor tensor = tensor_of(output);
        if (to_files)
            write_output(asked, i, output->name, &tensor);
        nw_quantization quantization = {output->scale, output->zero_point};
        if (labels_path && classes_of(output) == labels.count)
            nw_report_classes(&asked->out, output->name, &tensor, quantization, labels);
        else if (!to_files)
            nw_report_tensor(&asked->out, output->name, &tensor, quantization);
    }
}
