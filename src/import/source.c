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

/* What people mistake for a model that we read, by its first bytes. */
static const struct {
    const char *start, *message;
} lookalikes[] = {
    {"version https://git-lfs", "a Git LFS pointer; fetch the model with 'git lfs pull'"},
    {"PK\3\4", "a zip archive, as PyTorch and Keras save; unpack it, or export the model to ONNX"},
    {"\x89HDF", "an HDF5 file, as Keras saves; export the model to ONNX"},
    {"\x1f\x8b", "compressed with gzip; unpack it first"},
    {"\x93NUMPY", "a NumPy array; name the model first, and its inputs after it"},
    {"\xff\xfe", "text in UTF-16; save it as UTF-8"},
};

void nw_refuse_lookalike(nw_job *job, nw_bytes file) {
    for (int i = 0; i < NW_COUNT_OF(lookalikes); i++) {
        size_t size = strlen(lookalikes[i].start);
        if (file.size >= size && memcmp(file.data, lookalikes[i].start, size) == 0)
            nw_fail(job, "this is not a model that nnweld reads, but %s", lookalikes[i].message);
    }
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
