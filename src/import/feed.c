#include "import/feed.h"

#include "import/names.h"
#include "import/quantized.h"
#include "import/source.h"

#include <math.h>

static void quantize_feed(nw_job *job, const nw_declared *declared, nw_feed *feed) {
    nw_graph *scratch = nw_graph_new(job);
    nw_quantized_type to = {declared->dtype, .quantization = declared->quantization};
    nw_value *reals = nw_constant(scratch, feed->tensor.type, feed->tensor.data);
    nw_tensor integers =
        nw_constant_tensor(nw_quantize(scratch, nw_cast(scratch, reals, NW_F32), to));
    double scale = to.quantization.scale;
    int count = nw_shape_count(&integers.type.shape), beyond = 0;
    for (int i = 0; i < count; i++) {
        double kept = (nw_tensor_real(&integers, i) - to.quantization.zero_point) * scale;
        beyond += !(fabs(kept - nw_tensor_real(&feed->tensor, i)) <= scale);
    }
    nw_notice(
        job, "%s holds %s, and is quantized for input %s: %s, scale %.9g, zero point %d%s",
        nw_quote(job, feed->file), nw_dtypes[feed->tensor.type.dtype].name,
        nw_quote(job, declared->name), nw_dtypes[to.dtype].name, scale, to.quantization.zero_point,
        beyond > 0 ? nw_format(job, "; %d of its %d numbers are out of range", beyond, count) : "");
    feed->tensor = integers;
}

static bool is_real(const nw_tensor *tensor) {
    return nw_dtypes[tensor->type.dtype].kind == NW_REAL;
}

/* A real may be rounded to a real. Any other element must keep its value. */
static bool survives(const nw_tensor *from, const nw_tensor *to, int index) {
    double before = nw_tensor_real(from, index), after = nw_tensor_real(to, index);
    if (is_real(from) && is_real(to))
        return !isfinite(before) || isfinite(after);
    if (is_real(from) || before != after)
        return before == after;
    return nw_tensor_integer(from, index) == nw_tensor_integer(to, index); /* Beyond 53 bits. */
}

/* With the digits that tell 3.0000001 from 3. */
static const char *exact_text(nw_job *job, const nw_tensor *tensor, int index) {
    return is_real(tensor) ? nw_format(job, "%.15g", nw_tensor_real(tensor, index))
                           : nw_element_text(job, tensor, index);
}

static void cast_feed(nw_job *job, const nw_declared *declared, nw_feed *feed) {
    const nw_tensor *from = &feed->tensor;
    nw_graph *scratch = nw_graph_new(job);
    nw_tensor to = nw_constant_tensor(
        nw_cast(scratch, nw_constant(scratch, from->type, from->data), declared->dtype));
    const char *file = nw_quote(job, feed->file), *name = nw_quote(job, declared->name);
    const char *wanted = nw_dtypes[declared->dtype].name;
    for (int i = 0, count = nw_shape_count(&to.type.shape); i < count; i++)
        if (!survives(from, &to, i))
            nw_fail(job, "input %s is %s, which cannot hold the %s at [%s] of %s; convert it to %s",
                    name, wanted, exact_text(job, from, i),
                    nw_position_text(job, &to.type.shape, i), file, wanted);
    nw_notice(job, "%s holds %s, and is converted to %s for input %s", file,
              nw_dtypes[from->type.dtype].name, wanted, name);
    feed->tensor = to;
}

void nw_convert_feed(nw_job *job, const nw_declared *input, nw_feed *feed) {
    const nw_dtype_info *from = &nw_dtypes[feed->tensor.type.dtype], *to = &nw_dtypes[input->dtype];
    bool quantized = input->quantization.scale != 0;
    if (from == to)
        return;
    /* Codes of the other sign need a shift, and reals need a scale that is not known yet. */
    bool may_have_scale = input->may_be_quantized && to->size < 4 && to->kind != NW_LOGICAL;
    if (from->kind == NW_REAL ? may_have_scale
                              : (quantized || may_have_scale) && from->size <= to->size)
        nw_fail(job, "input %s is %s, but %s holds %s; convert it to %s",
                nw_quote(job, input->name), to->name, nw_quote(job, feed->file), from->name,
                to->name);
    (quantized && from->kind == NW_REAL ? quantize_feed : cast_feed)(job, input, feed);
}

nw_feed nw_read_feed(nw_job *job, const char *path, nw_adapter *adapter) {
    nw_bytes file = adapter ? nw_read_file(job, path) : (nw_bytes){0};
    if (adapter && adapter->recognizes(file))
        return (nw_feed){.file = path, .adapter = adapter, .content = file};
    return (nw_feed){.file = path, .tensor = nw_import_tensor(job, path)};
}

void nw_adapt_feed(nw_job *job, const nw_declared *input, nw_feed *feed) {
    if (!feed->adapter || feed->tensor.data)
        return;
    const char *model = job->file;
    job->file = nw_printable(job, feed->file);
    feed->tensor = feed->adapter->fit(feed->adapter, job, input, feed);
    job->file = model;
}
