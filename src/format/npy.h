/* NumPy's .npy files, versions 1 to 3, for arrays of plain numbers. */
#ifndef NW_FORMAT_NPY_H
#define NW_FORMAT_NPY_H

#include "base/os.h"
#include "kernel/contract.h"

typedef struct {
    char kind; /* NumPy's letter: f, i, u, b or V. */
    int item_size;
    int rank;
    int64_t dims[NW_MAX_RANK];
    nw_bytes data; /* Row-major and little-endian, at any alignment. */
} nw_npy;

bool nw_npy_recognizes(nw_bytes file);

/* The data stays in the file's bytes unless its order has to change. */
nw_npy nw_npy_read(nw_job *job, nw_bytes file);

/* What comes before the data in a file. */
nw_bytes nw_npy_header(nw_job *job, const nw_npy *array);

#endif
