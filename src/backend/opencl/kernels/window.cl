/* Windows over images, and packed weights. */

typedef struct {
    int image, y, x;
} pixel;

static inline int pixel_offset(const nw_cl_image *strides, pixel at, int channel) {
    return at.image * strides->pitches.image + at.y * strides->pitches.row +
           at.x * strides->pitches.pixel + channel * strides->channel;
}

/* For a kernel whose batches are lines. */
static inline pixel pixel_of(const nw_cl_window *window, piece at) {
    return (pixel){at.batch / window->y.out, at.batch % window->y.out, at.row};
}

/* The input that a tap joins to an output along one axis, or -1 if there is none. */
static inline int source_of(const nw_slide *slide, int transposed, int output, int tap) {
    int position = nw_tap_position(slide, output, tap);
    if (transposed) {
        const int reach = output + slide->pad - tap * slide->dilation;
        position = reach % slide->stride == 0 ? reach / slide->stride : -1;
    }
    return (uint)position < (uint)slide->in ? position : -1;
}

/* The first of a column's `depth` weights, which lie NW_CL_PANEL apart. */
static inline int packed_offset(int column, int depth) {
    return (column & -NW_CL_PANEL) * depth + column % NW_CL_PANEL;
}
