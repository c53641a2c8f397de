/* Windows over three spatial axes. Tensors with fewer have leading axes of size one. */
#ifndef NW_KERNEL_GENERIC_WINDOW_H
#define NW_KERNEL_GENERIC_WINDOW_H

#include "kernel/geometry.h"

typedef struct {
    int32_t image, at[3];
} nw_voxel;

static inline nw_voxel nw_output_voxel(const nw_slide *slides, int32_t index) {
    nw_voxel voxel;
    for (int axis = 2; axis >= 0; axis--) {
        voxel.at[axis] = index % slides[axis].out;
        index /= slides[axis].out;
    }
    voxel.image = index;
    return voxel;
}

static inline int32_t nw_window_taps(const nw_slide *slides) {
    return slides[0].taps * slides[1].taps * slides[2].taps;
}

/* The index of the input voxel that a tap joins to an output voxel, or -1 if there is none. */
static inline ptrdiff_t nw_input_voxel(const nw_slide *slides, int transposed,
                                       const nw_voxel *voxel, int32_t tap) {
    int32_t taps[3] = {tap / slides[2].taps / slides[1].taps, tap / slides[2].taps % slides[1].taps,
                       tap % slides[2].taps};
    ptrdiff_t index = voxel->image;
    for (int axis = 0; axis < 3; axis++) {
        const nw_slide *slide = &slides[axis];
        int32_t position = -1;
        int32_t reach = voxel->at[axis] + slide->pad - taps[axis] * slide->dilation;
        if (!transposed)
            position = nw_tap_position(slide, voxel->at[axis], taps[axis]);
        else if (reach % slide->stride == 0)
            position = reach / slide->stride;
        if (position < 0 || position >= slide->in)
            return -1;
        index = index * slide->in + position;
    }
    return index;
}

#endif
