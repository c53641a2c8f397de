#include "layout.h"

#include "import/names.h"

#include <math.h>

static _Noreturn void refuse(nw_job *job, const nw_declared *input, const char *cause) {
    nw_fail(job, "input %s is %s, %s", nw_quote(job, input->name), nw_declared_text(job, input),
            cause);
}

static _Noreturn void refuse_as_no_image(nw_job *job, const nw_declared *input) {
    refuse(job, input, "which is not one image of 1 or 3 channels; give it a .npy file");
}

static bool counts_channels(int size) { return size == 1 || size == COLOURS; }

/* From the first and the last of the three axes. */
static bool infer_planar(nw_job *job, const nw_declared *input, int first, int last) {
    if (counts_channels(first) != counts_channels(last))
        return counts_channels(first);
    if (!counts_channels(first) && first != NW_OPEN && last != NW_OPEN)
        refuse_as_no_image(job, input);
    refuse(job, input,
           "which does not tell whether channels come first or last; add --layout nchw or "
           "--layout nhwc");
}

/* An open size keeps the photo's proportions. */
static int settled(int size, int own, int other, int others_own) {
    if (size != NW_OPEN)
        return size;
    return other == NW_OPEN ? own : (int)fmin(fmax(round(1.0 * own * other / others_own), 1), 1e9);
}

image_layout layout_for(nw_job *job, const nw_declared *input, layout_choice choice,
                        const photo *image) {
    nw_shape shape = input->shape;
    if (shape.rank == NW_OPEN && choice == LAYOUT_AUTO)
        refuse(job, input,
               nw_format(job, "as the model states no shape; add one, as in --shape %s=1x3x224x224",
                         nw_printable(job, input->name)));
    if (shape.rank == NW_OPEN)
        shape = NW_SHAPE(NW_OPEN, NW_OPEN, NW_OPEN, NW_OPEN);
    /* Two axes are more often a batch of flat vectors, whose first is 1 or open. */
    if (shape.rank < 2 || shape.rank > 4 || (shape.rank == 2 && shape.dims[0] <= 1))
        refuse_as_no_image(job, input);

    int rank = shape.rank;
    shape = nw_shape_raise(&shape, 4);
    int *batch = shape.dims, *first = batch + 1, *last = batch + 3;
    if (rank == 3 && *first == NW_OPEN && *last > COLOURS && shape.dims[2] > COLOURS)
        *first = 1; /* A batch of grey images. */
    bool planar = rank == 2 || choice == LAYOUT_PLANAR ||
                  (choice == LAYOUT_AUTO && infer_planar(job, input, *first, *last));
    int *channels = planar ? first : last, *height = first + planar, *width = height + 1;
    *batch = *batch == NW_OPEN ? 1 : *batch;
    *channels = *channels == NW_OPEN ? COLOURS : *channels;
    if (*batch != 1 || !counts_channels(*channels) || *height == 0 || *width == 0)
        refuse_as_no_image(job, input);

    image_layout layout = {.channels = *channels,
                           .height = settled(*height, image->height, *width, image->width),
                           .width = settled(*width, image->width, *height, image->height),
                           .is_planar = planar,
                           .name = &(planar ? "NCHW" : "NHWC")[4 - rank]};
    *height = layout.height;
    *width = layout.width;
    for (int axis = 4 - rank; axis < 4; axis++)
        nw_shape_append(job, &layout.shape, shape.dims[axis]);
    nw_shape_check(job, &layout.shape);
    return layout;
}
