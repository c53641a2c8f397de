#include "plan/coverage.h"

#include <string.h>

/* Whether every flag under the view was `expected`. It leaves them set. */
static bool visit(char *flags, const nw_layout *layout, int axis, char expected) {
    bool innermost = axis >= layout->shape.rank - 1;
    int count = layout->shape.rank > 0 ? layout->shape.dims[axis] : 1;
    ptrdiff_t stride = layout->shape.rank > 0 ? layout->strides[axis] : 1;
    if (innermost && (stride == 1 || count == 1)) {
        bool as_expected = !memchr(flags, !expected, (size_t)count);
        memset(flags, 1, (size_t)count);
        return as_expected;
    }
    for (char *at = flags; count > 0; at += --count > 0 ? stride : 0) {
        if (innermost ? *at != expected : !visit(at, layout, axis + 1, expected))
            return false;
        *at = 1;
    }
    return true;
}

bool nw_is_covered(const nw_coverage *written, const nw_view *view) {
    return written->whole ||
           (written->flags && visit(written->flags + view->layout.offset, &view->layout, 0, 1));
}

bool nw_cover(nw_job *job, nw_coverage *written, const nw_view *view) {
    if (written->whole)
        return false;
    if (!written->flags && nw_fills_its_buffer(view)) {
        written->whole = true;
        return true;
    }
    size_t element_size = (size_t)nw_dtypes[view->dtype].size;
    if (!written->flags)
        written->flags = nw_allocate(job, view->buffer->size / element_size, 1);
    written->count += (size_t)nw_shape_count(&view->layout.shape);
    written->whole = written->count * element_size == view->buffer->size;
    return visit(written->flags + view->layout.offset, &view->layout, 0, 0);
}
