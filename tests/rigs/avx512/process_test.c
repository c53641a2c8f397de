/* Behaves as its first argument says, to show what reaches the host from inside the rig. */
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int copy_file(const char *from, const char *to) {
    static char buffer[1 << 24];
    FILE *source = fopen(from, "rb");
    if (!source)
        return EXIT_FAILURE;
    size_t size = fread(buffer, 1, sizeof buffer, source);
    fclose(source);
    FILE *destination = fopen(to, "wb");
    if (!destination)
        return EXIT_FAILURE;
    size_t written = fwrite(buffer, 1, size, destination);
    return fclose(destination) == 0 && written == size ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Large blocks are mapped afresh, and calloc trusts the system to have cleared them. */
static int reuse_memory(void) {
    for (size_t size = 1 << 20; size < 1 << 23; size *= 2) {
        volatile char *block = calloc(size, 1);
        if (!block)
            return EXIT_FAILURE;
        char before = block[5000];
        block[5000] = 1;
        free((void *)block);
        if (before)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    static _Alignas(64) float floats[32];
    float *volatile misaligned = floats + 1;
    if (argc == 4 && strcmp(argv[1], "copy") == 0)
        return copy_file(argv[2], argv[3]);
    if (argc == 2 && strcmp(argv[1], "reuse") == 0)
        return reuse_memory();
    if (argc == 2 && strcmp(argv[1], "abort") == 0)
        abort();
    if (argc == 2 && strcmp(argv[1], "null") == 0)
        return *argv[argc];
    if (argc == 2 && strcmp(argv[1], "misalign") == 0)
        _mm512_store_ps(misaligned, _mm512_setzero_ps());
    printf("%d arguments\n", argc);
    fputs("to standard error\n", stderr);
    return 7;
}
