#include "photo.h"

#include "base/limits.h"

#include <string.h>

enum { UPRIGHT = 1, ORIENTATIONS = 8 };

static const struct {
    const char *magic;
    photo (*decode)(nw_job *job, nw_bytes file, nw_bytes *exif);
} codecs[] = {{"\x89PNG", decode_png}, {"\xff\xd8\xff", decode_jpeg}};

/* -1 if there is none. */
static int codec_of(nw_bytes file) {
    for (int i = 0; i < NW_COUNT_OF(codecs); i++) {
        size_t size = strlen(codecs[i].magic);
        if (file.size >= size && memcmp(file.data, codecs[i].magic, size) == 0)
            return i;
    }
    return -1;
}

bool is_photo(nw_bytes file) { return codec_of(file) >= 0; }

photo photo_new(nw_job *job, uint32_t width, uint32_t height, int pixel_bytes) {
    if ((uint64_t)width * height > NW_MAX_PIXELS)
        nw_fail(job, "the image is %lu by %lu, which is over the limit of %d pixels; scale it down",
                (unsigned long)width, (unsigned long)height, NW_MAX_PIXELS);
    return (photo){nw_allocate(job, (size_t)width * height, (size_t)pixel_bytes), (int)width,
                   (int)height, pixel_bytes, (ptrdiff_t)width * pixel_bytes};
}

void refuse_photo(nw_job *job, const char *cause) {
    nw_fail(job, "the image cannot be decoded (%s); fetch it or save it again", cause);
}

/* In the byte order that the structure starts with. -1 past its end. */
static int64_t number_at(nw_bytes exif, int64_t at, int size) {
    if (at < 0 || (uint64_t)(at + size) > exif.size)
        return -1;
    int64_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | exif.data[at + (exif.data[0] == 'M' ? i : size - 1 - i)];
    return number;
}

/* -1 if the structure is damaged. */
static int64_t orientation_in(nw_bytes exif) {
    enum { TIFF_MAGIC = 42, ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112, LONG_TYPE = 4 };
    int64_t directory = number_at(exif, 2, 2) == TIFF_MAGIC ? number_at(exif, 4, 4) : -1;
    int64_t count = number_at(exif, directory, 2);
    for (int64_t i = 0; i < count; i++) {
        int64_t entry = directory + 2 + i * ENTRY_BYTES, tag = number_at(exif, entry, 2);
        if (tag == ORIENTATION_TAG)
            return number_at(exif, entry + 8, number_at(exif, entry + 2, 2) == LONG_TYPE ? 4 : 2);
        if (tag < 0)
            return -1;
    }
    return count < 0 ? -1 : UPRIGHT;
}

static photo turned(photo image, int orientation) {
    static const struct {
        bool mirrors, flips, transposes;
    } turns[ORIENTATIONS] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0},
                             {0, 0, 1}, {0, 1, 1}, {1, 1, 1}, {1, 0, 1}};
    if (turns[orientation - 1].mirrors) {
        image.first += (image.width - 1) * image.column_step;
        image.column_step = -image.column_step;
    }
    if (turns[orientation - 1].flips) {
        image.first += (image.height - 1) * image.row_step;
        image.row_step = -image.row_step;
    }
    if (!turns[orientation - 1].transposes)
        return image;
    return (photo){image.first, image.height, image.width, image.row_step, image.column_step};
}

photo read_photo(nw_job *job, nw_bytes file) {
    nw_bytes exif = {0};
    photo image = codecs[codec_of(file)].decode(job, file, &exif);
    int64_t orientation = exif.size > 0 ? orientation_in(exif) : UPRIGHT;
    if (orientation < 0 || orientation > ORIENTATIONS)
        nw_notice(job, "warning: its EXIF data is damaged, so it is taken as upright");
    if (orientation <= UPRIGHT || orientation > ORIENTATIONS) /* Cameras write 0 for unknown. */
        return image;
    nw_notice(job, "it is turned upright from EXIF orientation %d", (int)orientation);
    return turned(image, (int)orientation);
}
