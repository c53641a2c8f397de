/* Real functions as TensorFlow Lite tabulates them. */
#ifndef NW_IMPORT_TFLITE_QUANTIZED_TABLES_H
#define NW_IMPORT_TFLITE_QUANTIZED_TABLES_H

#include "import/quantized.h"

/* 8 bits index a table of 256, and int16 interpolates in one of 513. */
nw_value *nw_tflite_tabulate(nw_graph *graph, nw_quantized x, nw_quantized_type to,
                             float (*function)(float));

/* The same in double, for an int16 that spans [first, last], and a result with a scale of 2^-15. */
nw_value *nw_tflite_tabulate_fraction(nw_graph *graph, nw_value *x, double first, double last,
                                      double (*function)(double));

/* Of int16, with a scale of 2^-15. Both interpolate in one table of the logistic. */
nw_value *nw_tflite_logistic_16(nw_graph *graph, nw_quantized x);
nw_value *nw_tflite_tanh_16(nw_graph *graph, nw_quantized x);

#endif
