/* A summary of a tensor's values. */
#include "emit/report/columns.h"
#include "emit/report/report.h"
#include "emit/report/words.h"

#include <math.h>

enum { FIRST_SHOWN = 10, LARGEST_SHOWN = 5 };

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

static statistics survey(const nw_tensor *tensor, int begin, int end) {
    statistics found = {0};
    for (int i = begin; i < end; i++) {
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
        nw_text_print(&text, "%s%s", i ? " " : "", nw_element_text(job, tensor, i));
    nw_text_print(&text, "%s", count > FIRST_SHOWN ? " ..." : "");
    return text.chars;
}

static const char *largest_text(nw_job *job, const nw_tensor *tensor, const statistics *found) {
    nw_text text = nw_text_new(job);
    for (int i = 0; i < nw_min(found->count, LARGEST_SHOWN); i++)
        nw_text_print(&text, "%s[%s] %s", i ? "  " : "",
                      nw_position_text(job, &tensor->type.shape, found->largest[i]),
                      nw_element_text(job, tensor, found->largest[i]));
    return text.chars;
}

/* Prints the heading, and returns the numbers that the elements stand for. */
static nw_tensor begin_report(nw_text *text, const char *name, const nw_tensor *tensor,
                              nw_quantization quantization) {
    nw_job *job = text->job;
    nw_text_print(text, "%s: %s", nw_printable(job, name), nw_type_text(job, &tensor->type));
    if (quantization.scale == 0) {
        nw_text_print(text, "\n");
        return *tensor;
    }
    nw_text_print(text, ", dequantized with scale %g and zero point %d\n", quantization.scale,
                  quantization.zero_point);
    int count = nw_shape_count(&tensor->type.shape);
    double *reals = NW_NEW_ARRAY(job, double, count);
    for (int i = 0; i < count; i++)
        reals[i] = (nw_tensor_real(tensor, i) - quantization.zero_point) * quantization.scale;
    return (nw_tensor){{NW_F64, tensor->type.shape}, reals};
}

static void add_nans(nw_columns *table, const statistics *found, int count) {
    if (found->count < count)
        NW_ROW(table, "NaN", nw_format(table->job, "%d of %d", count - found->count, count), "");
}

void nw_report_tensor(nw_text *text, const char *name, const nw_tensor *stored,
                      nw_quantization quantization) {
    nw_job *job = text->job;
    nw_tensor tensor = begin_report(text, name, stored, quantization);
    int count = nw_shape_count(&tensor.type.shape);
    statistics found = survey(&tensor, 0, count);
    nw_columns table = {.job = job, .alignments = "ll"};
    NW_ROW(&table, "values", count ? first_text(job, &tensor, count) : "none");
    if (found.count > 1) {
        NW_ROW(&table, "range",
               nw_format(job, "%s to %s, mean %g", nw_element_text(job, &tensor, found.least),
                         nw_element_text(job, &tensor, found.largest[0]), found.sum / found.count));
        NW_ROW(&table, "largest", largest_text(job, &tensor, &found));
    }
    add_nans(&table, &found, count);
    nw_columns_print(text, &table);
}

void nw_report_classes(nw_text *text, const char *name, const nw_tensor *stored,
                       nw_quantization quantization, nw_names labels) {
    nw_job *job = text->job;
    nw_tensor tensor = begin_report(text, name, stored, quantization);
    for (int first = 0; first < nw_shape_count(&tensor.type.shape); first += labels.count) {
        statistics found = survey(&tensor, first, first + labels.count);
        nw_columns table = {.job = job, .alignments = "lrl"};
        for (int i = 0; i < nw_min(found.count, LARGEST_SHOWN); i++) {
            int class = found.largest[i] - first;
            NW_ROW(&table, nw_element_text(job, &tensor, found.largest[i]),
                   nw_format(job, "%d", class), labels.items[class]);
        }
        add_nans(&table, &found, labels.count);
        nw_text_print(text, "%s", first > 0 ? "\n" : "");
        nw_columns_print(text, &table);
    }
}
