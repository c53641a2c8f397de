/* What the page calls: the linker's --export-dynamic exports each function of default visibility.
 */
#include "digits.h"

#include <stddef.h>

#pragma GCC visibility push(default)
float *image(void);
const float *classify(void);
#pragma GCC visibility pop

static digits *network(void) {
    static _Alignas(DIGITS_MEMORY_ALIGN) unsigned char memory[DIGITS_MEMORY_BYTES];
    static digits *instance;
    if (!instance)
        instance = digits_init(memory, NULL);
    return instance;
}

/* Where the page puts 8 by 8 pixels, from 0 for no ink to 1. */
float *image(void) { return digits_input_image(network()); }

/* The probabilities of the ten digits, or NULL if the run fails. */
const float *classify(void) {
    return digits_run(network()) == 0 ? digits_output_probabilities(network()) : NULL;
}
