/* The worker that calls onnxruntime from C, so that Python adds nothing to its time or memory. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "turns.h"

/* The wheel has the library but no header. Its C API is a table of functions that only grows at the
   end, and these are their places in version 1. */
enum {
    GET_ERROR_MESSAGE = 2,
    CREATE_ENV = 3,
    DISABLE_TELEMETRY_EVENTS = 6,
    CREATE_SESSION = 7,
    RUN = 9,
    CREATE_SESSION_OPTIONS = 10,
    SET_INTRA_OP_NUM_THREADS = 24,
    SESSION_GET_OUTPUT_COUNT = 31,
    SESSION_GET_INPUT_NAME = 36,
    SESSION_GET_OUTPUT_NAME = 37,
    CREATE_TENSOR_AS_ORT_VALUE = 48,
    GET_TENSOR_MUTABLE_DATA = 51,
    GET_ALLOCATOR_WITH_DEFAULT_OPTIONS = 78,
};
enum { API_VERSION = 1, LOG_ERRORS_ONLY = 3, MAX_PORTS = 64, MAX_RANK = 16 };

typedef void (*function)(void);
typedef struct {
    const function *(*get_api)(uint32_t version);
} api_base;

typedef struct {
    size_t count;
    char *names[MAX_PORTS];
    void *values[MAX_PORTS];
} ports;

static const function *api;
static void *allocator;
static ports inputs, outputs;

static void check(void *status) {
    if (status)
        bench_fail("onnxruntime", ((const char *(*)(void *))api[GET_ERROR_MESSAGE])(status));
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `types` is a parameter list.
#define CALL(place, types, ...) check(((void *(*)types)api[place])(__VA_ARGS__))

static void load_api(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    void *symbol = library ? dlsym(library, "OrtGetApiBase") : NULL;
    if (!symbol)
        bench_fail(path, dlerror());
    const api_base *(*get_base)(void);
    memcpy(&get_base, &symbol, sizeof get_base);
    api = get_base()->get_api(API_VERSION);
    CALL(GET_ALLOCATOR_WITH_DEFAULT_OPTIONS, (void **), &allocator);
}

static void *open_session(const char *model, int threads) {
    void *environment, *options, *session;
    CALL(CREATE_ENV, (int, const char *, void **), LOG_ERRORS_ONLY, "bench", &environment);
    CALL(DISABLE_TELEMETRY_EVENTS, (void *), environment);
    CALL(CREATE_SESSION_OPTIONS, (void **), &options);
    CALL(SET_INTRA_OP_NUM_THREADS, (void *, int), options, threads);
    CALL(CREATE_SESSION, (void *, const char *, void *, void **), environment, model, options,
         &session);
    return session;
}

static void name_ports(void *session, ports *list, int getter) {
    if (list->count > MAX_PORTS)
        bench_fail("worker", "too many inputs or outputs");
    for (size_t index = 0; index < list->count; index++)
        CALL(getter, (void *, size_t, void *, char **), session, index, allocator,
             &list->names[index]);
}

static void *elements_of(void *tensor) {
    void *elements;
    CALL(GET_TENSOR_MUTABLE_DATA, (void *, void **), tensor, &elements);
    return elements;
}

/* `description` has ONNX's number for the element type, then the dimensions: "1,8,3,224,224". */
static void *read_tensor(char *description, const char *path) {
    int type = (int)strtol(description, &description, 10);
    int64_t shape[MAX_RANK];
    size_t rank = 0;
    while (*description == ',' && rank < MAX_RANK)
        shape[rank++] = strtol(description + 1, &description, 10);
    if (*description)
        bench_fail(path, "too many dimensions");
    void *tensor;
    CALL(CREATE_TENSOR_AS_ORT_VALUE, (void *, const int64_t *, size_t, int, void **), allocator,
         shape, rank, type, &tensor);
    bench_bytes file = bench_map_npy(path);
    memcpy(elements_of(tensor), file.data, file.size);
    return tensor;
}

/* The first run allocates the outputs, and later ones write into them. */
static bool run(void *session) {
    CALL(RUN, (void *, void *, char **, void **, size_t, char **, size_t, void **), session, NULL,
         inputs.names, inputs.values, inputs.count, outputs.names, outputs.count, outputs.values);
    return true;
}

static const void *output(void *session, int index) {
    (void)session;
    return (size_t)index < outputs.count ? elements_of(outputs.values[index]) : NULL;
}

int main(int argc, char **argv) {
    if (argc < 4 || argc % 2 != 0)
        bench_fail("usage", "worker LIBRARY MODEL THREADS [TYPE,DIMENSION,... INPUT.npy]...");
    load_api(argv[1]);
    void *session = open_session(argv[2], (int)strtol(argv[3], NULL, 10));
    inputs.count = (size_t)(argc - 4) / 2;
    CALL(SESSION_GET_OUTPUT_COUNT, (void *, size_t *), session, &outputs.count);
    name_ports(session, &inputs, SESSION_GET_INPUT_NAME);
    name_ports(session, &outputs, SESSION_GET_OUTPUT_NAME);
    for (size_t index = 0; index < inputs.count; index++)
        inputs.values[index] = read_tensor(argv[4 + 2 * index], argv[5 + 2 * index]);
    bench_serve(&(bench_engine){session, run, output});
    return EXIT_SUCCESS;
}
