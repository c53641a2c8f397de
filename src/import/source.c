#include "import/source.h"

#include "base/text.h"

#include <string.h>

nw_bytes nw_open_source(nw_job *job, const char *path) {
    job->file = job->node = NULL;
    nw_bytes file = nw_read_file(job, path);
    job->file = nw_printable(job, path);
    if (file.size == 0)
        nw_fail(job, "the file is empty; download or export it again");
    return file;
}

bool nw_is_inside(nw_job *job, const char *real_path, const char *folder) {
    const char *start = nw_find_file(job, folder);
    size_t size = start ? strlen(start) : 0;
    return start && strncmp(real_path, start, size) == 0 && (size == 1 || real_path[size] == '/');
}

nw_tensor nw_tensor_from_bytes(nw_job *job, nw_type type, nw_bytes bytes) {
    nw_shape_check(job, &type.shape);
    if (bytes.size != nw_type_bytes(&type))
        nw_fail(job, "%s takes %zu bytes, but the file has %zu for it; download or export it again",
                nw_type_text(job, &type), nw_type_bytes(&type), bytes.size);
    if (type.dtype == NW_BOOL) { /* Kernels count on exactly 0 and 1. */
        uint8_t *truths = nw_allocate(job, bytes.size, 1);
        for (size_t i = 0; i < bytes.size; i++)
            truths[i] = bytes.data[i] != 0;
        return (nw_tensor){type, truths};
    }
    bool aligned = (uintptr_t)bytes.data % (size_t)nw_dtypes[type.dtype].size == 0;
    return (nw_tensor){type, aligned ? bytes.data : nw_duplicate(job, bytes.data, bytes.size)};
}
