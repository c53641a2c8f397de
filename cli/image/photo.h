/* A decoded image. */
#ifndef NW_CLI_IMAGE_PHOTO_H
#define NW_CLI_IMAGE_PHOTO_H

#include "base/os.h"

enum { COLOURS = 3 };

/* Red, green and blue bytes. The steps are in bytes, and turning a photo changes only them. */
typedef struct {
    uint8_t *first;
    int width, height;
    ptrdiff_t column_step, row_step;
} photo;

bool is_photo(nw_bytes file);

/* Upright. Fails if the file is damaged or cut short. */
photo read_photo(nw_job *job, nw_bytes file);

/* The decoders. Each sets `exif` to the file's TIFF structure, if it has one. */
photo decode_png(nw_job *job, nw_bytes file, nw_bytes *exif);
photo decode_jpeg(nw_job *job, nw_bytes file, nw_bytes *exif);

/* For them: room for rows of pixels that may have more bytes than colours. */
photo photo_new(nw_job *job, uint32_t width, uint32_t height, int pixel_bytes);
_Noreturn void refuse_photo(nw_job *job, const char *cause);

#endif
