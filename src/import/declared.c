#include "import/declared.h"

#include "base/text.h"

#include <string.h>

void nw_declare_axis(nw_job *job, nw_declared *declared, int64_t size, const char *name) {
    int axis = declared->shape.rank;
    nw_shape_append(job, &declared->shape, size > 0 ? size : 0);
    if (size > 0)
        return;
    declared->shape.dims[axis] = NW_OPEN;
    /* Exporters give these names to unrelated axes. */
    bool anonymous = !name || !*name || strcmp(name, "?") == 0 || strcmp(name, "-1") == 0;
    declared->dim_names[axis] = anonymous ? NULL : name;
}

bool nw_shape_admits(const nw_shape *declared, const nw_shape *shape) {
    bool fits = declared->rank == NW_OPEN || declared->rank == shape->rank;
    for (int axis = 0; fits && axis < declared->rank; axis++)
        fits = declared->dims[axis] == NW_OPEN || declared->dims[axis] == shape->dims[axis];
    return fits;
}

const char *nw_pattern_text(nw_job *job, const nw_shape *shape, const char *open) {
    if (shape->rank <= 0)
        return shape->rank == 0 ? "scalar" : nw_format(job, "%sx...x%s", open, open);
    nw_text text = nw_text_new(job);
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis];
        nw_text_print(&text, "%s%s", axis > 0 ? "x" : "",
                      size == NW_OPEN ? open : nw_format(job, "%d", size));
    }
    return text.chars;
}

const char *nw_declared_text(nw_job *job, const nw_declared *declared) {
    return nw_format(job, "%s[%s]", nw_dtypes[declared->dtype].name,
                     nw_pattern_text(job, &declared->shape, "?"));
}
