#include "image.h"

#include "graph/ops.h"
#include "import/feed.h"
#include "import/names.h"
#include "layout.h"
#include "levels.h"
#include "resize.h"

typedef struct {
    nw_adapter adapter;
    normalization normalization;
    layout_choice layout;
    bool crops, is_bgr, was_used;
} image_adapter;

/* In place. Grey is the luma of JPEG. */
static void choose_channels(float *pixels, int count, int channels, bool is_bgr) {
    for (ptrdiff_t i = 0; i < count; i++) {
        float *pixel = pixels + i * COLOURS, red = pixel[0], blue = pixel[2];
        if (channels == 1) {
            pixels[i] = (float)(0.299 * red + 0.587 * pixel[1] + 0.114 * blue);
        } else if (is_bgr) {
            pixel[0] = blue;
            pixel[2] = red;
        }
    }
}

static const float *laid_out(nw_job *job, const float *pixels, const image_layout *layout) {
    if (!layout->is_planar)
        return pixels;
    int area = layout->height * layout->width, channels = layout->channels;
    float *planes = nw_allocate(job, (size_t)area, (size_t)channels * sizeof *planes);
    for (int i = 0; i < area * channels; i++)
        planes[i % channels * area + i / channels] = pixels[i];
    return planes;
}

static const char *resizing_text(nw_job *job, const photo *image, const image_layout *layout,
                                 bool crops) {
    if (image->width == layout->width && image->height == layout->height)
        return "";
    bool is_alike =
        (int64_t)image->width * layout->height == (int64_t)image->height * layout->width;
    const char *verb = crops ? "cropped and resized" : "stretched";
    return nw_format(job, " %s to %d by %d", is_alike ? "resized" : verb, layout->width,
                     layout->height);
}

static nw_tensor fit(nw_adapter *adapter, nw_job *job, const nw_declared *input, nw_feed *feed) {
    image_adapter *self = (image_adapter *)adapter;
    self->was_used = true;
    if (!feed->decoded) {
        photo decoded = read_photo(job, feed->content);
        feed->decoded = nw_duplicate(job, &decoded, sizeof decoded);
    }
    photo image = *(const photo *)feed->decoded;
    image_layout layout = layout_for(job, input, self->layout, &image);
    nw_type type = {input->dtype, layout.shape};
    if (input->may_be_quantized)
        return (nw_tensor){type, NULL};

    float *pixels = resize(job, &image, layout.width, layout.height, self->crops);
    choose_channels(pixels, layout.width * layout.height, layout.channels, self->is_bgr);
    const char *levels = normalize(job, self->normalization, input, layout.channels, pixels,
                                   nw_shape_count(&layout.shape));
    const char *order = self->is_bgr ? "BGR" : "RGB";
    nw_notice(job, "%d by %d%s for input %s: %s, %s, %s", image.width, image.height,
              resizing_text(job, &image, &layout, self->crops), nw_quote(job, input->name),
              layout.name, layout.channels == 1 ? "grey" : order, levels);
    nw_graph *scratch = nw_graph_new(job);
    nw_value *values =
        nw_constant(scratch, (nw_type){NW_F32, layout.shape}, laid_out(job, pixels, &layout));
    return nw_constant_tensor(nw_cast(scratch, values, type.dtype));
}

nw_adapter *image_adapter_new(nw_request *asked) {
    image_adapter *self = NW_NEW(asked->job, image_adapter);
    *self = (image_adapter){
        {is_photo, fit},
        read_normalization(asked),
        (layout_choice)nw_names_find(nw_option_choices(asked->job, NW_OPTION_LAYOUT),
                                     nw_value_of(asked, NW_OPTION_LAYOUT)),
        .crops = nw_value_is(asked, NW_OPTION_RESIZE, "crop"),
        .is_bgr = nw_has_option(asked, NW_OPTION_BGR),
    };
    return &self->adapter;
}

void check_image_options_used(const nw_adapter *adapter, nw_request *asked) {
    for (nw_option id = NW_OPTION_MEAN; id <= NW_OPTION_RESIZE; id++)
        if (nw_has_option(asked, id) && !((const image_adapter *)adapter)->was_used)
            NW_MISUSE(asked->job, "%s is about images, and no input is one; leave it out",
                      nw_option_spelling(asked->job, id));
}
