/* The inputs, and what `ref` makes of them on the graph as it was imported. */
#ifndef NW_CLI_VERIFY_REFERENCE_H
#define NW_CLI_VERIFY_REFERENCE_H

#include "verification.h"

/* Settles the inputs, and returns the outputs. */
tensors run_reference(verification *self);

#endif
