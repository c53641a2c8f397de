/* What the C workers share: files, and the protocol that bench/worker.py describes. */
#ifndef BENCH_TURNS_H
#define BENCH_TURNS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const unsigned char *data;
    size_t size;
} bench_bytes;

typedef struct {
    void *state;
    bool (*run)(void *state);
    const void *(*output)(void *state, int index); /* NULL past the last one. */
} bench_engine;

_Noreturn void bench_fail(const char *subject, const char *cause);

bench_bytes bench_map_file(const char *path);

/* The elements of a .npy file, without its header. */
bench_bytes bench_map_npy(const char *path);

/* Answers requests until standard input ends. */
void bench_serve(const bench_engine *engine);

#endif
