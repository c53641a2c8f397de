/* A TFLite node of a user's operator. */
#ifndef NW_IMPORT_TFLITE_CUSTOM_H
#define NW_IMPORT_TFLITE_CUSTOM_H

#include "graph/custom.h"
#include "import/tflite/operator.h"

/* Gives each node its `custom`. */
void nw_tflite_find_customs(nw_tflite_model *model, const nw_custom_operator *operators);

extern const nw_tflite_operator nw_tflite_custom;

#endif
