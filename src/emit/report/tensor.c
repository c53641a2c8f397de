/* A summary of a tensor's values. */
#include "emit/report/columns.h"
#include "emit/report/report.h"
#include "emit/report/words.h"

#include <inttypes.h>
#include <math.h>

enum { FIRST_SHOWN = 10, LARGEST_SHOWN = 5 };

static const char *element_text(nw_job *job, const nw_tensor *tensor, int index) {
    switch (nw_dtypes[tensor->type.dtype].kind) {
    case NW_SIGNED: return nw_format(job, "%" PRId64, nw_tensor_integer(tensor, index));
    case NW_UNSIGNED: return nw_format(job, "%" PRIu64, (uint64_t)nw_tensor_integer(tensor, index));
    case NW_LOGICAL: return nw_tensor_integer(tensor, index) ? "true" : "false";
    default: return nw_format(job, "%g", nw_tensor_real(tensor, index));
    }
}

/* Integers are compared as such, since a double does not hold all 64 bits. */
static bool exceeds(const nw_tensor *tensor, int a, int b) {
    switch (nw_dtypes[tensor->type.dtype].kind) {
    case NW_REAL: return nw_tensor_real(tensor, a) > nw_tensor_real(tensor, b);
    case NW_SIGNED: return nw_tensor_integer(tensor, a) > nw_tensor_integer(tensor, b);
    default: return (uint64_t)nw_tensor_integer(tensor, a) > (uint64_t)nw_tensor_integer(tensor, b);
    }
}

/* Of the elements that are not NaN. All but `count` and `sum` are indices. */
typedef struct {
    int count;
    double sum;
    int least;
    int largest[LARGEST_SHOWN + 1]; /* In falling order. The last place takes what drops out. */
} statistics;

static statistics survey(const nw_tensor *tensor, int count) {
    statistics found = {0};
    for (int i = 0; i < count; i++) {
        double number = nw_tensor_real(tensor, i);
        if (isnan(number))
            continue;
        if (found.count == 0 || exceeds(tensor, found.least, i))
            found.least = i;
        int place = nw_min(found.count, LARGEST_SHOWN);
        for (; place > 0 && exceeds(tensor, i, found.largest[place - 1]); place--)
            found.largest[place] = found.largest[place - 1];
        found.largest[place] = i;
        found.sum += number;
        found.count++;
    }
    return found;
}

static const char *first_text(nw_job *job, const nw_tensor *tensor, int count) {
    nw_text text = nw_text_new(job);
    for (int i = 0; i < nw_min(count, FIRST_SHOWN); i++)
        nw_text_print(&text, "%s%s", i ? " " : "", element_text(job, tensor, i));
    nw_text_print(&text, "%s", count > FIRST_SHOWN ? " ..." : "");
    return text.chars;
}

static const char *position_text(nw_job *job, const nw_shape *shape, int index) {
    nw_text text = nw_text_new(job);
    for (int axis = 0; axis < shape->rank; axis++)
        nw_text_print(&text, "%s%d", axis ? "," : "",
                      index / nw_shape_span(shape, axis + 1, shape->rank) % shape->dims[axis]);
    return text.chars;
}

static const char *largest_text(nw_job *job, const nw_tensor *tensor, const statistics *found) {
    nw_text text = nw_text_new(job);
    for (int i = 0; i < nw_min(found->count, LARGEST_SHOWN); i++)
        nw_text_print(&text, "%s[%s] %s", i ? "  " : "",
                      position_text(job, &tensor->type.shape, found->largest[i]),
                      element_text(job, tensor, found->largest[i]));
    return text.chars;
}

void nw_report_tensor(nw_text *text, const char *name, const nw_tensor *tensor) {
    nw_job *job = text->job;
    int count = nw_shape_count(&tensor->type.shape);
    statistics found = survey(tensor, count);
    nw_columns table = {.job = job, .alignments = "ll"};
    NW_ROW(&table, "values", count ? first_text(job, tensor, count) : "none");
    if (found.count > 1) {
        NW_ROW(&table, "range",
               nw_format(job, "%s to %s, mean %g", element_text(job, tensor, found.least),
                         element_text(job, tensor, found.largest[0]), found.sum / found.count));
        NW_ROW(&table, "largest", largest_text(job, tensor, &found));
    }
    if (found.count < count)
        NW_ROW(&table, "NaN", nw_format(job, "%d of %d", count - found.count, count));
    nw_text_print(text, "%s: %s\n", nw_printable(job, name), nw_type_text(job, &tensor->type));
    nw_columns_print(text, &table);
}
