#define _POSIX_C_SOURCE 200809L
#include "turns.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

_Noreturn void bench_fail(const char *subject, const char *cause) {
    fprintf(stderr, "%s: %s\n", subject, cause);
    exit(EXIT_FAILURE);
}

bench_bytes bench_map_file(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        bench_fail(path, strerror(errno));
    size_t size = (size_t)status.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (data == MAP_FAILED)
        bench_fail(path, strerror(errno));
    close(file);
    return (bench_bytes){data, size};
}

bench_bytes bench_map_npy(const char *path) {
    enum { PREFIX_BYTES = 10 };
    bench_bytes file = bench_map_file(path);
    if (file.size < PREFIX_BYTES || memcmp(file.data, "\x93NUMPY\x01", 7) != 0)
        bench_fail(path, "not a version 1 .npy file");
    size_t header = PREFIX_BYTES + file.data[8] + 256 * (size_t)file.data[9];
    if (header > file.size)
        bench_fail(path, "cut short");
    return (bench_bytes){file.data + header, file.size - header};
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Returns the mean seconds a run, over one run or more. */
static double take_turn(const bench_engine *engine, double seconds) {
    double start = now();
    for (long runs = 1;; runs++) {
        if (!engine->run(engine->state))
            bench_fail("worker", "the run failed");
        double elapsed = now() - start;
        if (elapsed >= seconds)
            return elapsed / (double)runs;
    }
}

static void send_output(const bench_engine *engine, const char *arguments) {
    char *rest;
    const void *data = engine->output(engine->state, (int)strtol(arguments, &rest, 10));
    size_t size = data ? strtoul(rest, NULL, 10) : 0;
    printf("%zu\n", size);
    if (data)
        fwrite(data, 1, size, stdout);
}

void bench_serve(const bench_engine *engine) {
    take_turn(engine, 0);
    puts("ready");
    char line[80];
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        if (strncmp(line, "output ", 7) == 0)
            send_output(engine, line + 7);
        else if (strncmp(line, "turn ", 5) == 0)
            printf("%.9g\n", take_turn(engine, strtod(line + 5, NULL)));
        else
            bench_fail("unknown request", line);
    }
}
