/* Bilinear resizing, with a filter that widens as the photo shrinks, so that every pixel counts. */
#ifndef NW_CLI_IMAGE_RESIZE_H
#define NW_CLI_IMAGE_RESIZE_H

#include "photo.h"

/* Rows of red, green and blue from 0 to 255. With `crops` the photo keeps its proportions, and
 * loses what then lies past two opposite edges. */
float *resize(nw_job *job, const photo *image, int width, int height, bool crops);

#endif
