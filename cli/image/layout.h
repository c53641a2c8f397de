/* Which axes of an input are an image's. */
#ifndef NW_CLI_IMAGE_LAYOUT_H
#define NW_CLI_IMAGE_LAYOUT_H

#include "import/declared.h"
#include "photo.h"

/* In the order of the choices of --layout. */
typedef enum { LAYOUT_AUTO, LAYOUT_PLANAR, LAYOUT_INTERLEAVED } layout_choice;

typedef struct {
    nw_shape shape; /* The input's, with nothing left open. */
    int channels, height, width;
    bool is_planar;
    const char *name; /* Such as "NCHW". */
} image_layout;

/* Open sizes come from the photo. Fails where the shape is no image's, or could be either. */
image_layout layout_for(nw_job *job, const nw_declared *input, layout_choice choice,
                        const photo *image);

#endif
