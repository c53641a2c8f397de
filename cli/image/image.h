/* Images as the inputs of a model. */
#ifndef NW_CLI_IMAGE_IMAGE_H
#define NW_CLI_IMAGE_IMAGE_H

#include "driver/request.h"

/* Prepares them as the request's options say. */
nw_adapter *image_adapter_new(nw_request *asked);

/* After loading: fails if an option is about images, and none was given. */
void check_image_options_used(const nw_adapter *adapter, nw_request *asked);

#endif
