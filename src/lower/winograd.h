/* Whether a convolution is quicker by Winograd's minimal filtering, and its step if so. */
#ifndef NW_LOWER_WINOGRAD_H
#define NW_LOWER_WINOGRAD_H

#include "lower/image.h"

/* False, with nothing added, where the direct product is the better. */
bool nw_try_winograd(nw_lowering *lowering, const nw_convolution *conv);

#endif
