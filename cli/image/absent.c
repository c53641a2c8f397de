/* Stands for codecs/ in a build without libpng and libjpeg. */
#include "photo.h"

photo decode_png(nw_job *job, nw_bytes file, nw_bytes *exif) {
    (void)file;
    (void)exif;
    nw_fail(job, "this nnweld was built without images; give a .npy file, or install libpng-dev "
                 "and libjpeg-dev and build it again");
}

photo decode_jpeg(nw_job *job, nw_bytes file, nw_bytes *exif) {
    return decode_png(job, file, exif);
}
