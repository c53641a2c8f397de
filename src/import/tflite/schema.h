/* The numbering of the TFLite schema, and of what Circle adds to it. */
#ifndef NW_IMPORT_TFLITE_SCHEMA_H
#define NW_IMPORT_TFLITE_SCHEMA_H

#include "graph/type.h"

enum { NW_TFLITE_CUSTOM = 32, NW_TFLITE_RESOURCE = 13, NW_TFLITE_INT4 = 17 };

typedef struct {
    int code; /* The negative ones are Circle's. */
    const char *name;

    /* Its table of options: the member of the union, and the fields by slot. Each field is a letter
     * for its type (byte, int, float, list of ints, string), a colon and a name. */
    int options_code;
    const char *fields;
} nw_tflite_builtin;

/* Both give NULL if there is none. */
const nw_tflite_builtin *nw_tflite_find_builtin(int64_t code);
const nw_tflite_builtin *nw_tflite_builtin_named(const char *name);

/* From a TensorType. Returns NULL, or else the name of a type that we lack. */
const char *nw_tflite_find_dtype(nw_job *job, int64_t code, nw_dtype *dtype);

#endif
