/* The data that a file holds for a tensor, in whichever form it is stored. */
#ifndef NW_IMPORT_TFLITE_CONSTANT_H
#define NW_IMPORT_TFLITE_CONSTANT_H

#include "import/tflite/model.h"

/* Dense, and with a byte for each int4. */
nw_tensor nw_tflite_read_constant(nw_job *job, const nw_tflite_tensor *tensor);

#endif
