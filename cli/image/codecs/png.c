#include "../photo.h"

#include <png.h>
#include <string.h>

enum { PIXEL_BYTES = COLOURS + 1, OPAQUE = 255 };

typedef struct {
    png_structp png;
    png_infop info;
    nw_bytes rest;
} decoder;

static void on_error(png_structp png, png_const_charp cause) {
    refuse_photo(png_get_error_ptr(png), cause);
}

static void on_warning(png_structp png, png_const_charp cause) {
    nw_notice(png_get_error_ptr(png), "warning: %s", cause);
}

static void take_bytes(png_structp png, png_bytep to, size_t size) {
    nw_bytes *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "the file is cut short");
    memcpy(to, rest->data, size);
    *rest = (nw_bytes){rest->data + size, rest->size - size};
}

static void destroy(void *argument) {
    decoder *self = argument;
    png_destroy_read_struct(&self->png, &self->info, NULL);
}

/* Of the optional chunks only tRNS and eXIf are read. Any fault that is left is then a real one. */
static void be_strict(png_structp png) {
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_set_benign_errors(png, 0);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* photo_new() has the limit. */
}

static bool is_opaque(const photo *image) {
    for (ptrdiff_t at = COLOURS; at < image->height * image->row_step; at += PIXEL_BYTES)
        if (image->first[at] != OPAQUE)
            return false;
    return true;
}

photo decode_png(nw_job *job, nw_bytes file, nw_bytes *exif) {
    decoder *self = NW_NEW(job, decoder);
    nw_defer(job, destroy, self);
    png_structp png = self->png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, job, on_error, on_warning);
    png_infop info = self->info = png_create_info_struct(png);
    if (!info)
        nw_fail(job, "out of memory");
    self->rest = file;
    png_set_read_fn(png, &self->rest, take_bytes);
    be_strict(png);
    png_read_info(png, info);
    photo image = photo_new(job, png_get_image_width(png, info), png_get_image_height(png, info),
                            PIXEL_BYTES);

    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (int row = 0; row < image.height; row++)
            png_read_row(png, image.first + row * image.row_step, NULL);
    png_read_end(png, info);

    png_uint_32 size;
    png_bytep data;
    if (png_get_eXIf_1(png, info, &size, &data))
        *exif = (nw_bytes){data, size};
    if (!is_opaque(&image))
        nw_notice(job, "its transparency is dropped, and the colours under it count");
    return image;
}
