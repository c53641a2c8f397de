#include "../photo.h"

#include <stdio.h> /* jpeglib.h needs it first. */
#include <string.h>

#include <jerror.h>
#include <jpeglib.h>

enum { EXIF_MARKER = JPEG_APP0 + 1, LONGEST_MARKER = 0xffff, INKS = 4, FULL = 255 };

static void on_error(j_common_ptr decoder) {
    char cause[JMSG_LENGTH_MAX];
    decoder->err->format_message(decoder, cause);
    refuse_photo(decoder->client_data, cause);
}

/* After a warning libjpeg goes on with grey pixels, but for these two quirks of some cameras. */
static void on_message(j_common_ptr decoder, int level) {
    int code = decoder->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
        on_error(decoder);
}

static void destroy(void *decoder) { jpeg_destroy_decompress(decoder); }

static nw_bytes exif_of(j_decompress_ptr decoder) {
    static const char start[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = decoder->marker_list; marker; marker = marker->next)
        if (marker->data_length >= sizeof start && memcmp(marker->data, start, sizeof start) == 0) {
            size_t size = marker->data_length - sizeof start;
            return (nw_bytes){nw_duplicate(decoder->client_data, marker->data + sizeof start, size),
                              size};
        }
    return (nw_bytes){0};
}

/* Adobe's files hold the light that each ink leaves, and others the ink. */
static void inks_to_colours(const photo *image, bool holds_light) {
    int flip = holds_light ? 0 : FULL;
    for (ptrdiff_t at = 0; at < image->height * image->row_step; at += INKS) {
        uint8_t *pixel = image->first + at;
        for (int i = 0; i < COLOURS; i++)
            pixel[i] = (uint8_t)(((pixel[i] ^ flip) * (pixel[COLOURS] ^ flip) + FULL / 2) / FULL);
    }
}

photo decode_jpeg(nw_job *job, nw_bytes file, nw_bytes *exif) {
    j_decompress_ptr decoder = NW_NEW(job, struct jpeg_decompress_struct);
    decoder->err = jpeg_std_error(NW_NEW(job, struct jpeg_error_mgr));
    decoder->err->error_exit = on_error;
    decoder->err->emit_message = on_message;
    decoder->client_data = job;
    nw_defer(job, destroy, decoder);
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, file.data, file.size);
    jpeg_save_markers(decoder, EXIF_MARKER, LONGEST_MARKER);
    jpeg_read_header(decoder, TRUE);
    *exif = exif_of(decoder);

    bool has_inks = decoder->out_color_space == JCS_CMYK;
    decoder->out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    photo image =
        photo_new(job, decoder->image_width, decoder->image_height, has_inks ? INKS : COLOURS);
    jpeg_start_decompress(decoder);
    for (int row = 0; row < image.height; row++)
        jpeg_read_scanlines(decoder, &(JSAMPROW){image.first + row * image.row_step}, 1);
    if (has_inks) {
        inks_to_colours(&image, decoder->saw_Adobe_marker);
        nw_notice(job, "it is converted from CMYK, with no colour profile");
    }
    jpeg_finish_decompress(decoder);
    return image;
}
