/* The name that starts the files and identifiers of generated code. */
#ifndef NW_EMIT_C_NAME_H
#define NW_EMIT_C_NAME_H

#include "base/job.h"

#define NW_USABLE_NAME                                                                             \
    "an identifier that starts with a letter and has no meaning in C, C++ or the C library"

/* Whether it is an identifier that C, C++, the C library and the kernels all leave free. */
bool nw_is_usable_name(const char *name);

/* A usable name, from the file's: "ResNet-50.onnx" gives "resnet_50". */
const char *nw_name_from_path(nw_job *job, const char *path);

#endif
