/* The step for a convolution whose groups have few channels. */
#ifndef NW_LOWER_NARROW_H
#define NW_LOWER_NARROW_H

#include "lower/image.h"

/* The data may have any strides. */
void nw_lower_narrow(nw_lowering *lowering, nw_convolution conv);

#endif
