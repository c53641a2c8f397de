/* Hears the keys of a telephone, a frame at a time. The model keeps what it needs of the past. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "keypad.h"

enum { RATE = 8000, FRAME = KEYPAD_INPUT_FRAME_ELEMENTS, SILENCE = 16 };

static const char keys[] = "123A456B789C*0#D";

/* All the RAM that the model needs, its state included. */
static _Alignas(KEYPAD_MEMORY_ALIGN) unsigned char memory[KEYPAD_MEMORY_BYTES];

/* The samples of a WAV file, or without one those of a number being dialled. */
typedef struct {
    FILE *file;
    unsigned long position, length;
} audio;

static const char number[] = "5550199#";

enum { KEY_SAMPLES = RATE / 10, KEY_AND_PAUSE = 2 * KEY_SAMPLES };

static float dialled(unsigned long position) {
    static const double rows[] = {697, 770, 852, 941}, columns[] = {1209, 1336, 1477, 1633};
    double hiss = 0.05 * sin((double)position * (double)position);
    if (position % KEY_AND_PAUSE >= KEY_SAMPLES)
        return (float)hiss;
    long key = strchr(keys, number[position / KEY_AND_PAUSE]) - keys;
    double turn = 2 * acos(-1) * (double)position / RATE;
    return (float)(0.25 * sin(turn * rows[key / 4]) + 0.25 * sin(turn * columns[key % 4]) + hiss);
}

static unsigned long little_endian(const unsigned char *bytes, int count) {
    unsigned long value = 0;
    while (count-- > 0)
        value = value << 8 | bytes[count];
    return value;
}

/* Moves to the first sample. False unless they are 16-bit mono at the model's rate. */
static bool skip_header(audio *source) {
    unsigned char bytes[16];
    if (fread(bytes, 12, 1, source->file) != 1 || memcmp(bytes, "RIFF", 4) != 0 ||
        memcmp(bytes + 8, "WAVE", 4) != 0)
        return false;
    bool suits = false;
    while (fread(bytes, 8, 1, source->file) == 1) {
        unsigned long size = little_endian(bytes + 4, 4);
        if (memcmp(bytes, "data", 4) == 0) {
            source->length = size / 2;
            return suits;
        }
        if (memcmp(bytes, "fmt ", 4) == 0 && size >= 16 && fread(bytes, 16, 1, source->file) == 1) {
            suits = little_endian(bytes, 2) == 1 && little_endian(bytes + 2, 2) == 1 &&
                    little_endian(bytes + 4, 4) == RATE && little_endian(bytes + 14, 2) == 16;
            size -= 16;
        }
        if (fseek(source->file, (long)(size + size % 2), SEEK_CUR) != 0)
            break;
    }
    return false;
}

static bool read_frame(audio *source, float *frame) {
    for (int i = 0; i < FRAME; i++, source->position++) {
        unsigned char bytes[2];
        if (source->position == source->length ||
            (source->file && fread(bytes, 2, 1, source->file) != 1))
            return false;
        frame[i] = source->file ? (float)(little_endian(bytes, 2) ^ 0x8000) / 0x8000 - 1
                                : dialled(source->position);
    }
    return true;
}

static int listen_to(audio *source) {
    keypad *model = keypad_init(memory, NULL);
    if (!model) {
        fprintf(stderr, "The model was compiled for another processor.\n");
        return EXIT_FAILURE;
    }
    int held = SILENCE;
    while (read_frame(source, keypad_input_frame(model))) {
        if (keypad_run(model) != 0)
            return EXIT_FAILURE;
        int key = (int)*keypad_output_key(model);
        if (key != held && key != SILENCE)
            printf("%5.2f s  %c\n", (double)source->position / RATE, keys[key]);
        held = key;
    }
    keypad_close(model);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (argc > 2) {
        fprintf(stderr, "usage: %s [FILE.wav]\n", argv[0]);
        return 2;
    }
    if (argc < 2)
        return listen_to(&(audio){.length = strlen(number) * KEY_AND_PAUSE});

    audio source = {.file = fopen(argv[1], "rb")};
    if (!source.file) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    int status = EXIT_FAILURE;
    if (skip_header(&source))
        status = listen_to(&source);
    else
        fprintf(stderr, "%s is not a 16-bit mono WAV file at %d Hz.\n", argv[1], RATE);
    fclose(source.file);
    return status;
}
