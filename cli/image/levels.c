#include "levels.h"

#include "import/names.h"

#include <math.h>
#include <stdlib.h>

enum { WHITE = 255 };

static by_channel read_numbers(nw_request *asked, nw_option id, double fallback) {
    by_channel numbers = {{fallback, fallback, fallback}, 0};
    const char *word = nw_value_of(asked, id);
    for (const char *at = word; at;) {
        char *end;
        double number = strtod(at, &end);
        bool is_valid = end > at && isfinite(number) && (id == NW_OPTION_MEAN || number > 0);
        if (!is_valid || numbers.count == COLOURS || (*end ? *end != ',' : numbers.count == 1))
            nw_reject_value(asked, id, word,
                            id == NW_OPTION_MEAN
                                ? "one number or three, as in 0.485,0.456,0.406"
                                : "one number above 0 or three, as in 0.229,0.224,0.225");
        for (int i = numbers.count++; i < COLOURS; i++)
            numbers.values[i] = number;
        at = *end ? end + 1 : NULL;
    }
    return numbers;
}

/* Fractions speak for levels up to 1, and numbers above 1 for levels up to 255. */
static double infer_white(nw_job *job, const normalization *how) {
    bool small = false, large = false;
    for (int i = 0; i < 2 * COLOURS; i++) {
        double size = fabs((i < COLOURS ? &how->mean : &how->std)->values[i % COLOURS]);
        small |= size > 0 && size < 1;
        large |= size > 1;
    }
    if (small == large)
        NW_MISUSE(job, "these numbers do not tell the scale of a pixel in (pixel - mean) / std; "
                       "add --pixels 0..1 or --pixels 0..255");
    return small ? 1 : WHITE;
}

/* Numbers with spaces between them arrive as inputs. */
static void refuse_stray_numbers(const nw_request *asked) {
    NW_FOR_EACH (word, asked->values[NW_OPTION_INPUT]) {
        char *end;
        (void)strtod(*word, &end);
        if (end > *word && !*end && !nw_os_real_path(asked->job, *word))
            NW_MISUSE(asked->job, "%s is no file; join the numbers of --mean and --std with commas",
                      nw_quote(asked->job, *word));
    }
}

normalization read_normalization(nw_request *asked) {
    normalization how = {read_numbers(asked, NW_OPTION_MEAN, 0),
                         read_numbers(asked, NW_OPTION_STD, 1), 0};
    bool has_numbers = how.mean.count > 0 || how.std.count > 0;
    if (has_numbers)
        refuse_stray_numbers(asked);
    if (!nw_value_is(asked, NW_OPTION_PIXELS, "auto"))
        how.white = nw_value_is(asked, NW_OPTION_PIXELS, "0..1") ? 1 : WHITE;
    else if (has_numbers)
        how.white = infer_white(asked->job, &how);
    return how;
}

static const char *numbers_text(nw_job *job, const by_channel *numbers) {
    const double *values = numbers->values;
    return numbers->count < COLOURS
               ? nw_format(job, "%g", values[0])
               : nw_format(job, "[%g, %g, %g]", values[0], values[1], values[2]);
}

/* With no options, integers take the levels as they are, from the least that a byte holds. */
static const char *keep_levels(nw_job *job, const nw_declared *input, float *levels, int count) {
    int black = input->dtype == NW_I8 ? INT8_MIN : 0;
    for (int i = 0; i < count; i++)
        levels[i] = nearbyintf(levels[i]) + (float)black;
    double scale = input->quantization.scale, least = black - input->quantization.zero_point;
    return nw_format(job, "pixels as %d..%d%s", black, black + WHITE,
                     scale == 0 ? ""
                                : nw_format(job, ", which stand for %.3g..%.3g", least * scale,
                                            (least + WHITE) * scale));
}

static const char *quantize(nw_job *job, const nw_declared *input, float *reals, int count) {
    const nw_dtype_info *type = &nw_dtypes[input->dtype];
    double codes = ldexp(1, 8 * type->size), least = type->kind == NW_SIGNED ? -codes / 2 : 0;
    int clipped = 0;
    for (int i = 0; i < count; i++) {
        double code = nearbyintf(reals[i] / input->quantization.scale) +
                      (double)input->quantization.zero_point;
        reals[i] = (float)fmin(fmax(code, least), least + codes - 1);
        clipped += fabs(code - reals[i]) > 1;
    }
    return clipped == 0
               ? ", quantized"
               : nw_format(job, ", quantized with %d of %d numbers out of range", clipped, count);
}

const char *normalize(nw_job *job, normalization how, const nw_declared *input, int channels,
                      float *levels, int count) {
    const nw_dtype_info *type = &nw_dtypes[input->dtype];
    const char *name = nw_quote(job, input->name);
    bool quantized = input->quantization.scale != 0, is_default = how.white == 0;
    bool takes_reals = type->kind == NW_REAL || (quantized && (!is_default || type->size > 1));
    if (type->kind == NW_LOGICAL)
        nw_fail(job, "input %s is bool, which holds no pixel; give it a .npy file", name);
    if (!takes_reals && !is_default)
        nw_fail(job,
                "input %s is %s with no scale, and takes pixels as they are; leave out "
                "--mean, --std and --pixels",
                name, type->name);
    if (!takes_reals)
        return keep_levels(job, input, levels, count);
    if (how.mean.count > channels || how.std.count > channels)
        nw_fail(job, "input %s has one channel; give one number to --mean and to --std", name);

    double white = is_default ? 1 : how.white;
    for (int i = 0; i < count; i++)
        levels[i] = (float)((levels[i] * white / WHITE - how.mean.values[i % channels]) /
                            how.std.values[i % channels]);
    const char *done = how.mean.count + how.std.count == 0
                           ? nw_format(job, "pixels as 0..%g", white)
                           : nw_format(job, "(pixels as 0..%g - %s) / %s", white,
                                       numbers_text(job, &how.mean), numbers_text(job, &how.std));
    return nw_format(job, "%s%s%s", done, quantized ? quantize(job, input, levels, count) : "",
                     is_default ? "; if the model was trained otherwise, add --mean and --std"
                                : "");
}
