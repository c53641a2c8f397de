/* Writing a tensor in the two forms that nw_import_tensor() reads. */
#ifndef NW_IMPORT_TENSOR_FILE_H
#define NW_IMPORT_TENSOR_FILE_H

#include "base/files.h"
#include "graph/type.h"

/* Both write into the file that was last begun. */
void nw_write_npy(nw_job *job, nw_files *files, const nw_tensor *tensor);
void nw_write_onnx_tensor(nw_job *job, nw_files *files, const char *name, const nw_tensor *tensor);

#endif
