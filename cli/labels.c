#include "labels.h"

#include "import/lookalike.h"
#include "import/names.h"
#include "import/source.h"

#include <string.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

static const char *clean_label(nw_job *job, const char *line, size_t size, int number) {
    while (size > 0 && strchr(" \t", line[size - 1]))
        size--;
    char *label = memcpy(nw_allocate(job, size + 1, 1), line, size);
    for (char *at = label; *at; at += nw_utf8_length(at)) {
        if (nw_utf8_length(at) == 0)
            nw_fail(job, "line %d is not UTF-8; save the labels as UTF-8", number);
        if (*at == '\t')
            *at = ' ';
    }
    return nw_printable(job, label);
}

nw_names read_labels(nw_job *job, const char *path) {
    nw_bytes file = nw_open_source(job, path);
    if (memchr(file.data, 0, file.size))
        nw_fail(job, "this is UTF-16, or no text at all; save the labels as UTF-8, one a line");
    const char *at = memcpy(nw_allocate(job, file.size + 1, 1), file.data, file.size);
    if (strncmp(at, byte_order_mark, strlen(byte_order_mark)) == 0)
        at += strlen(byte_order_mark);
    nw_names labels = {0};
    while (*at) {
        size_t size = strcspn(at, "\r\n");
        const char *label = clean_label(job, at, size, labels.count + 1);
        NW_PUSH(job, labels, label);
        at += size;
        at += *at == '\r';
        at += *at == '\n';
    }
    while (labels.count > 0 && !*labels.items[labels.count - 1])
        labels.count--;
    int blank = nw_names_find(labels, "");
    if (blank >= 0)
        nw_notice(job, "line %d is blank, and counts as a class with no name", blank + 1);
    job->file = NULL;
    nw_refuse_lfs_pointer(job, file, path);
    return labels;
}

int class_count(const nw_shape *shape) {
    int axis = shape->rank - 1;
    while (axis > 1 && shape->dims[axis] == 1)
        axis--;
    if (axis < 0)
        return 0;
    return axis == 0 || nw_shape_span(shape, 1, axis) == 1 ? shape->dims[axis] : 0;
}

void refuse_labels(nw_job *job, const char *path, int count, const char *output,
                   const nw_type *type) {
    int classes = class_count(&type->shape);
    const char *remedy = "give one label a line for each class";
    if (classes == 0)
        remedy = "labels are for an output with one score for each class";
    else if (classes == count + 1)
        remedy = "if the model's first class is the background, add a first line for it";
    else if (classes == count - 1)
        remedy = "if the first line is a heading, or a background that the model lacks, remove it";
    nw_fail(job, "%s has %d label%s, but output %s is %s; %s", nw_quote(job, path), count,
            count == 1 ? "" : "s", nw_quote(job, output), nw_type_text(job, type), remedy);
}
