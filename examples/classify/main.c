/* Classifies a photo with the C that `nnweld compile resnet.onnx --name resnet` writes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "resnet.h"

enum { SIDE = 224, COLORS = 3, CLASSES = RESNET_OUTPUT_PROBABILITIES_ELEMENTS, SHOWN = 5 };

/* All the RAM that the network needs. */
static _Alignas(RESNET_MEMORY_ALIGN) unsigned char memory[RESNET_MEMORY_BYTES];

struct photo {
    unsigned width, height;
    unsigned char *pixels;
};

struct guess {
    float probability;
    char label[256];
};

static _Noreturn void fail(const char *subject, const char *problem) {
    fprintf(stderr, "%s: %s\n", subject, problem);
    exit(EXIT_FAILURE);
}

static FILE *open_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        fail(path, "cannot be opened");
    return file;
}

/* libjpeg itself explains a file that it cannot decode, and exits. */
static struct photo read_jpeg(const char *path) {
    FILE *file = open_file(path);
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_stdio_src(&jpeg, file);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = JCS_RGB;
    /* Interpolation would skip most pixels of a large photo, so the decoder shrinks it first. */
    jpeg.scale_denom = (unsigned)fmax(1, fmin(jpeg.image_width, jpeg.image_height) / SIDE);
    jpeg.scale_num = 1;
    jpeg_start_decompress(&jpeg);

    struct photo photo = {.width = jpeg.output_width, .height = jpeg.output_height};
    photo.pixels = calloc(photo.height, photo.width * COLORS);
    if (!photo.pixels)
        fail(path, "is too large");
    for (size_t y = 0; y < photo.height; y++) {
        unsigned char *row = photo.pixels + y * photo.width * COLORS;
        jpeg_read_scanlines(&jpeg, &row, 1);
    }
    jpeg_destroy_decompress(&jpeg);
    fclose(file);
    return photo;
}

static size_t clamp(int index, unsigned size) { return (size_t)fmax(0, fmin(index, size - 1)); }

/* One color at a point between pixels, from the four around it. */
static double sample(const struct photo *photo, double x, double y, int color) {
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        int column = (int)floor(x) + corner % 2, row = (int)floor(y) + corner / 2;
        double weight = (1 - fabs(x - column)) * (1 - fabs(y - row));
        size_t pixel = clamp(row, photo->height) * photo->width + clamp(column, photo->width);
        sum += weight * photo->pixels[pixel * COLORS + color];
    }
    return sum;
}

/* Scales the photo's central square to the network's input. */
static void resize(const struct photo *photo, float *image) {
    double step = fmin(photo->width, photo->height) / SIDE;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            double x = (photo->width - 1 + (2 * column + 1 - SIDE) * step) / 2;
            double y = (photo->height - 1 + (2 * row + 1 - SIDE) * step) / 2;
            for (int color = 0; color < COLORS; color++)
                *image++ = (float)sample(photo, x, y, color);
        }
    }
}

static int likelier_first(const void *first, const void *second) {
    const struct guess *a = first, *b = second;
    return (a->probability < b->probability) - (a->probability > b->probability);
}

static void print_likeliest(const float *probabilities, const char *labels_path) {
    static struct guess guesses[CLASSES];
    FILE *labels = open_file(labels_path);
    for (int i = 0; i < CLASSES; i++) {
        guesses[i].probability = probabilities[i];
        if (!fgets(guesses[i].label, sizeof guesses[i].label, labels))
            fail(labels_path, "has too few labels");
    }
    fclose(labels);
    qsort(guesses, CLASSES, sizeof *guesses, likelier_first);
    for (int i = 0; i < SHOWN; i++)
        printf("%5.1f%%  %s", 100 * guesses[i].probability, guesses[i].label);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s LABELS.txt PHOTO.jpg\n", argv[0]);
        return 2;
    }
    resnet *network = resnet_init(memory, NULL);
    if (!network)
        fail(argv[0], "was compiled for another processor");

    struct photo photo = read_jpeg(argv[2]);
    resize(&photo, resnet_input_image(network));
    free(photo.pixels);
    if (resnet_run(network) != 0)
        fail(argv[0], "could not run the network");
    print_likeliest(resnet_output_probabilities(network), argv[1]);
    resnet_close(network);
    return EXIT_SUCCESS;
}
