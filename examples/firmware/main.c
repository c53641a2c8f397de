/* Reads handwritten digits on a Cortex-M, with no operating system, heap or floating point. */
#define READER_HOOK time_step

#include <stdio.h>
#include <stdlib.h>

#include "../digits/samples.h"
#include "board.h"
#include "reader.h"

enum { FULL_INK = 16, CLASSES = 10 };

/* The quantized input's steps from no ink to full. The compiler does the arithmetic. */
static const int levels = (int)(1 / READER_INPUT_IMAGE_SCALE + 0.25F);

/* All the RAM that the network needs. */
static _Alignas(READER_MEMORY_ALIGN) unsigned char memory[READER_MEMORY_BYTES];

static struct {
    const reader_step *step;
    uint32_t ticks;
} profile[READER_STEP_COUNT];

void time_step(const reader_step *step, const void *output, int32_t first, int32_t count) {
    (void)first, (void)count;
    uint32_t now = board_ticks();
    profile[step->index].step = step;
    profile[step->index].ticks += output ? now : -now;
}

static int read_digit(reader *network, const char *sample) {
    int8_t *image = reader_input_image(network);
    for (int pixel = 0; pixel < READER_INPUT_IMAGE_ELEMENTS; pixel++) {
        int level = ((sample[pixel] - 'a') * levels + FULL_INK / 2) / FULL_INK;
        image[pixel] = (int8_t)(level + READER_INPUT_IMAGE_ZERO_POINT);
    }
    if (reader_run(network) != 0)
        return -1;
    const int8_t *probabilities = reader_output(network, 0);
    int best = 0;
    for (int digit = 1; digit < CLASSES; digit++)
        if (probabilities[digit] > probabilities[best])
            best = digit;
    return best;
}

int main(void) {
    reader *network = reader_init(memory, NULL);
    if (!network)
        return EXIT_FAILURE;
    printf("Written: 0 1 2 3 4 5 6 7 8 9\nRead:   ");
    for (int digit = 0; digit < CLASSES; digit++)
        printf(" %d", read_digit(network, samples[digit]));

    printf("\n\n%d bytes of RAM and %d of weights. Instructions a run, which are not cycles:\n",
           READER_MEMORY_BYTES, READER_WEIGHTS_BYTES);
    for (int i = 0; i < READER_STEP_COUNT; i++)
        printf("%8lu  %s\n", (unsigned long)board_instructions(profile[i].ticks) / CLASSES,
               profile[i].step->kernel);
    return EXIT_SUCCESS;
}
