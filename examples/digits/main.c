/* Reads a handwritten digit with the C that `nnweld compile digits.onnx --name digits` writes. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "digits.h"
#include "samples.h"

enum { SIDE = 8, FULL_INK = 16, CLASSES = 10, RUNS = 10000 };

/* All the RAM that the network needs. */
static _Alignas(DIGITS_MEMORY_ALIGN) unsigned char memory[DIGITS_MEMORY_BYTES];

static void draw(const float *image) {
    static const char shades[] = " .:+*#@";
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
        char shade = shades[(int)(image[pixel] * (sizeof shades - 2))];
        printf("%c%c%s", shade, shade, pixel % SIDE == SIDE - 1 ? "\n" : "");
    }
}

int main(int argc, char **argv) {
    const char *choice = argc > 1 ? argv[1] : "2";
    if (argc > 2 || choice[0] < '0' || choice[0] > '9' || choice[1] != '\0') {
        fprintf(stderr, "usage: %s [DIGIT]\n", argv[0]);
        return 2;
    }
    int written = choice[0] - '0';

    digits *network = digits_init(memory, NULL);
    if (!network) {
        fprintf(stderr, "The network was compiled for another processor.\n");
        return EXIT_FAILURE;
    }
    float *image = digits_input_image(network);
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++)
        image[pixel] = (float)(samples[written][pixel] - 'a') / FULL_INK;
    draw(image);

    /* One run is too short for the clock. */
    clock_t start = clock();
    for (int run = 0; run < RUNS; run++) {
        if (digits_run(network) != 0)
            return EXIT_FAILURE;
    }
    double microseconds = 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / RUNS;

    const float *probabilities = digits_output_probabilities(network);
    int best = 0;
    for (int digit = 1; digit < CLASSES; digit++) {
        if (probabilities[digit] > probabilities[best])
            best = digit;
    }
    printf("Written: %d. Predicted: %d, with probability %.3f.\n", written, best,
           probabilities[best]);
    printf("%.1f microseconds a run, in %zu bytes of RAM.\n", microseconds, sizeof memory);
    digits_close(network);
    return best == written ? EXIT_SUCCESS : EXIT_FAILURE;
}
