/* Runs the model on NumPy files, and writes DIR/output_0.npy, DIR/output_1.npy and so on.
 * It exits with 0 when done, 1 when the work fails, and 2 on bad usage. It is C++ too. */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ISO C knows no folders. Nor does a Cortex-M, which borrows a debugger's files. */
#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
#define NW_SEMIHOSTED
#define NW_MAKE_FOLDER(path) (-1)
#else
#include <sys/stat.h>
#ifdef _WIN32
#include <direct.h>
#define NW_MAKE_FOLDER(path) _mkdir(path)
#else
#define NW_MAKE_FOLDER(path) mkdir(path, 0777)
#endif
#endif

#if defined __unix__ || defined __APPLE__
#define NW_POSIX
#include <signal.h>
#endif

typedef struct {
    char name[204];
    char type[12];
    char descr[4]; /* As the header of a NumPy file spells the type. */
    int element_size, rank;
    int32_t dims[8];
} nw_port;

#include "emit/c/runner/stand_in.h"

enum { NW_FAILED = 1, NW_BAD_USAGE = 2, NW_LONGEST_HEADER = 4096, NW_LONGEST_PATH = 4096 };

static const char nw_magic[] = "\223NUMPY";

typedef struct {
    const char *weights, *folder;
    char **inputs;
} nw_options;

typedef struct {
    char tuple[100]; /* As Python spells it. */
    size_t bytes;
} nw_extent;

static nw_extent nw_extent_of(const nw_port *port, const int32_t *dims) {
    nw_extent extent = {"(", (size_t)port->element_size};
    char *end = extent.tuple + 1;
    for (int axis = 0; axis < port->rank; axis++) {
        end += sprintf(end, "%s%ld", axis > 0 ? ", " : "", (long)dims[axis]);
        extent.bytes *= (size_t)dims[axis];
    }
    sprintf(end, "%s)", port->rank == 1 ? "," : "");
    return extent;
}

/* Returns the status, for the caller to pass on. */
static int nw_complain(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    return status;
}

static int nw_cannot(const char *verb, const char *path) {
    return nw_complain(NW_FAILED, "cannot %s '%s': %s; check the path", verb, path,
                       strerror(errno));
}

static void nw_print_usage(FILE *stream, const char *program) {
    fprintf(stream, "usage: %s%s -o DIR", program,
            NW_MODEL_WEIGHTS_EMBEDDED ? "" : " --weights FILE");
    for (int i = 0; i < NW_MODEL_INPUT_COUNT; i++)
        fprintf(stream, " INPUT_%d.npy", i);
    fputs("\n", stream);
    for (int i = 0; i < NW_MODEL_INPUT_COUNT; i++) {
        const nw_port *port = &nw_inputs[i];
        nw_extent extent = nw_extent_of(port, port->dims);
        fprintf(stream, "  INPUT_%d is '%s': %s %s\n", i, port->name, port->type, extent.tuple);
    }
}

/* Gathers the inputs at the front of `words`. */
static int nw_parse(char **words, nw_options *options) {
    int count = 0;
    options->inputs = words;
    for (; *words; words++) {
        const char **value = strcmp(*words, "-o") == 0          ? &options->folder
                             : strcmp(*words, "--weights") == 0 ? &options->weights
                                                                : NULL;
        if (value && (!words[1] || !*words[1]))
            return nw_complain(NW_BAD_USAGE, "%s needs a value", *words);
        if (value)
            *value = *++words;
        else if (**words == '-')
            return nw_complain(NW_BAD_USAGE, "unknown option '%s'", *words);
        else
            options->inputs[count++] = *words;
    }
    if (!*options->folder)
        return nw_complain(NW_BAD_USAGE, "no folder for the outputs; pass -o DIR");
    if (count != NW_MODEL_INPUT_COUNT)
        return nw_complain(NW_BAD_USAGE, "wrong number of inputs: %d; pass %d", count,
                           NW_MODEL_INPUT_COUNT);
    if (NW_MODEL_WEIGHTS_EMBEDDED ? options->weights != NULL : options->weights == NULL)
        return nw_complain(NW_BAD_USAGE, options->weights
                                             ? "the weights are embedded; leave out --weights"
                                             : "no weights; pass --weights nw_model.weights");
    return 0;
}

/* Reads the rest of a file, which must be exactly that long, and closes it. */
static int nw_read_rest(FILE *file, const char *path, void *data, size_t size, const char *remedy) {
    int too_short = fread(data, 1, size, file) != size;
    int status = 0;
    if (ferror(file))
        status = nw_cannot("read", path);
    else if (too_short || fgetc(file) != EOF)
        status = nw_complain(NW_FAILED, "'%s' is too %s for %llu bytes of data; %s", path,
                             too_short ? "short" : "long", (unsigned long long)size, remedy);
    fclose(file);
    return status;
}

static int nw_read_weights(const char *path, void *weights) {
    FILE *file = fopen(path, "rb");
    return file ? nw_read_rest(file, path, weights, NW_MODEL_WEIGHTS_BYTES,
                               "pass the weights that were generated with this program")
                : nw_cannot("read", path);
}

/* Leaves out spaces, and makes all quotes single. Returns 0 unless it is a NumPy file. */
static int nw_read_header(FILE *file, char header[NW_LONGEST_HEADER]) {
    unsigned char start[12] = {0};
    if (fread(start, 1, 10, file) != 10 || memcmp(start, nw_magic, 6) != 0 || start[6] < 1 ||
        start[6] > 3 || (start[6] > 1 && fread(start + 10, 1, 2, file) != 2))
        return 0;
    size_t size = start[8] + 256 * (size_t)start[9];
    if (start[10] || start[11] || size >= NW_LONGEST_HEADER || fread(header, 1, size, file) != size)
        return 0;
    char *end = header;
    for (size_t i = 0; i < size; i++)
        if (header[i] > ' ' && header[i] <= '~')
            *end++ = (char)(header[i] == '"' ? '\'' : header[i]);
    *end = '\0';
    return 1;
}

/* What follows a key of the header, or NULL. */
static const char *nw_value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) : NULL;
}

/* Whether the two tuples hold the same numbers. */
static int nw_same_shape(const char *given, const char *wanted) {
    for (;;) {
        given += strspn(given, "(, ");
        wanted += strspn(wanted, "(, ");
        size_t digits = strspn(wanted, "0123456789");
        if (digits == 0)
            return *given == ')';
        if (strspn(given, "0123456789") != digits || strncmp(given, wanted, digits) != 0)
            return 0;
        given += digits;
        wanted += digits;
    }
}

static int nw_check_header(FILE *file, const char *path, const nw_port *port, const char *tuple) {
    char header[NW_LONGEST_HEADER];
    const char *descr = nw_read_header(file, header) ? nw_value_of(header, "'descr':'") : NULL;
    const char *shape = descr ? nw_value_of(header, "'shape':") : NULL;
    const char *order = shape ? nw_value_of(header, "'fortran_order':") : NULL;
    if (!order)
        return nw_complain(NW_FAILED, "'%s' is not a NumPy array; write it with numpy.save", path);
    size_t length = strcspn(descr, "'");
    size_t skipped = port->descr[0] == '|' || port->descr[1] == 'V'; /* Bytes have no order. */
    if (length != strlen(port->descr) ||
        strncmp(descr + skipped, port->descr + skipped, length - skipped) != 0)
        return nw_complain(NW_FAILED,
                           "'%s' has the type '%.*s', but input '%s' is %s ('%s'); convert it",
                           path, (int)length, descr, port->name, port->type, port->descr);
    if (!nw_same_shape(shape, tuple))
        return nw_complain(NW_FAILED,
                           "'%s' has the shape %.*s), but input '%s' has %s; "
                           "reshape it, or generate the model again with --shape",
                           path, (int)strcspn(shape, ")"), shape, port->name, tuple);
    if (strncmp(order, "False", 5) != 0)
        return nw_complain(NW_FAILED, "'%s' is in Fortran order; use numpy.ascontiguousarray",
                           path);
    return 0;
}

static int nw_read_input(const char *path, const nw_port *port, void *data) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return nw_cannot("read", path);
    nw_extent extent = nw_extent_of(port, port->dims);
    if (nw_check_header(file, path, port, extent.tuple) == 0)
        return nw_read_rest(file, path, data, extent.bytes, "write it again with numpy.save");
    fclose(file);
    return NW_FAILED;
}

/* Returns 0, or else errno says why not. */
static int nw_write_output(const char *path, const nw_port *port, const int32_t *dims,
                           const void *data) {
    enum { PREFIX_BYTES = 10, DATA_ALIGN = 64 };
    nw_extent extent = nw_extent_of(port, dims);
    char header[256];
    int size =
        snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
                 port->descr, extent.tuple);
    size = (PREFIX_BYTES + size + DATA_ALIGN) / DATA_ALIGN * DATA_ALIGN - PREFIX_BYTES;
    FILE *file = fopen(path, "wb");
    if (!file)
        return NW_FAILED;
    fprintf(file, "%s%c%c%c%c%-*s\n", nw_magic, 1, 0, size, 0, size - 1, header);
    int failed = fwrite(data, 1, extent.bytes, file) != extent.bytes || ferror(file);
    return fclose(file) != 0 || failed;
}

/* Errors pass: if the folder is still missing, writing to it says why. Returns where in the path
 * the first new folder ends, or NULL. */
static char *nw_make_folders(char *file_path) {
    char *first = NULL;
    for (char *slash = strchr(file_path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (NW_MAKE_FOLDER(file_path) == 0 && !first)
            first = slash;
        *slash = '/';
    }
    return first;
}

#ifdef NW_SEMIHOSTED
enum { NW_HOST_RENAME = 0x0f, NW_HOST_COMMAND_LINE = 0x15 };

static int nw_ask_host(int operation, uintptr_t *arguments) {
    register int result __asm__("r0") = operation;
    register uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return result;
}
#endif

static int nw_rename(const char *from, const char *to) {
#ifdef NW_SEMIHOSTED /* Newlib's rename() needs links. */
    uintptr_t names[] = {(uintptr_t)from, strlen(from), (uintptr_t)to, strlen(to)};
    return nw_ask_host(NW_HOST_RENAME, names);
#else
    return rename(from, to);
#endif
}

enum { NW_ABSENT, NW_PLAIN_FILE, NW_OTHER_THING };

static int nw_kind_of(const char *path) {
#ifdef NW_POSIX
    struct stat status;
    if (stat(path, &status) != 0)
        return NW_ABSENT;
    return S_ISREG(status.st_mode) ? NW_PLAIN_FILE : NW_OTHER_THING;
#else
    FILE *file = fopen(path, "rb");
    return file && fclose(file) == 0 ? NW_PLAIN_FILE : NW_ABSENT;
#endif
}

/* An output's own path, that of its new content, and that of what it replaces. */
typedef struct {
    char own[NW_LONGEST_PATH + 32], fresh[NW_LONGEST_PATH + 64], former[NW_LONGEST_PATH + 64];
} nw_paths;

static void nw_find_paths(nw_paths *paths, const char *folder, int index, int tag) {
    sprintf(paths->own, "%s/output_%d.npy", folder, index);
    sprintf(paths->fresh, "%s/.nnweld-%d-%d.new", folder, tag, index);
    sprintf(paths->former, "%s/.nnweld-%d-%d.old", folder, tag, index);
}

/* One that gives only names that are not in use. */
static int nw_free_tag(nw_paths *paths, const char *folder) {
    int tag = 0;
    for (int i = 0; i < NW_MODEL_OUTPUT_COUNT; i++) {
        nw_find_paths(paths, folder, i, tag);
        if (nw_kind_of(paths->fresh) != NW_ABSENT || nw_kind_of(paths->former) != NW_ABSENT) {
            tag++;
            i = -1;
        }
    }
    return tag;
}

static int nw_put_in_place(const nw_paths *paths) {
    int kind = nw_kind_of(paths->own);
    if (kind == NW_OTHER_THING)
        return nw_complain(NW_FAILED, "'%s' is not a file; choose another folder", paths->own);
    if ((kind == NW_PLAIN_FILE && nw_rename(paths->own, paths->former) != 0) ||
        nw_rename(paths->fresh, paths->own) != 0)
        return nw_cannot("write", paths->own);
    return 0;
}

/* Older outputs are replaced only once all the new ones are whole, and go back if that fails. */
static int nw_write_outputs(const char *folder, struct nw_model *instance) {
    nw_paths paths;
    if (strlen(folder) >= NW_LONGEST_PATH)
        return nw_complain(NW_FAILED, "the folder's path is too long; choose another");
    nw_find_paths(&paths, folder, 0, 0);
    const char *new_folder = nw_make_folders(paths.own);
    int tag = nw_free_tag(&paths, folder), status = 0, placed = 0;
    for (int i = 0; i < NW_MODEL_OUTPUT_COUNT && status == 0; i++) {
        nw_find_paths(&paths, folder, i, tag);
        if (nw_write_output(paths.fresh, &nw_outputs[i], nw_model_shape_of_output(instance, i),
                            nw_model_output(instance, i)) != 0)
            status = nw_cannot("write", paths.own);
    }
    while (placed < NW_MODEL_OUTPUT_COUNT && status == 0) {
        nw_find_paths(&paths, folder, placed, tag);
        status = nw_put_in_place(&paths);
        placed += status == 0;
    }
    for (int i = 0; i < NW_MODEL_OUTPUT_COUNT; i++) {
        nw_find_paths(&paths, folder, i, tag);
        if (status == 0) {
            remove(paths.former);
            continue;
        }
        remove(i < placed ? paths.own : paths.fresh);
        nw_rename(paths.former, paths.own);
    }
    char *slash = NULL;
    while (status != 0 && new_folder && (slash = strrchr(paths.own, '/')) && slash >= new_folder) {
        *slash = '\0';
        remove(paths.own);
    }
    return status;
}

#ifdef NW_POSIX
static volatile sig_atomic_t nw_interrupt;

static void nw_put_off(int number) {
    signal(number, nw_put_off);
    nw_interrupt = number;
}

/* An interrupt waits until the outputs are written. */
static int nw_deliver(const char *folder, struct nw_model *instance) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    void (*before[4])(int);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < 4; i++)
        before[i] = signal(numbers[i], nw_put_off);
    int status = nw_write_outputs(folder, instance);
    for (int i = 0; i < 4; i++)
        signal(numbers[i], before[i]);
    if (nw_interrupt)
        raise(nw_interrupt);
    return status;
}
#else
#define nw_deliver nw_write_outputs
#endif

static int nw_work(const nw_options *options, void *memory, void *weights) {
    if (weights && nw_read_weights(options->weights, weights) != 0)
        return NW_FAILED;
    struct nw_model *instance = nw_model_init(memory, weights);
    if (!instance)
        return nw_complain(NW_FAILED, "the weights are from another compile, or this processor "
                                      "lacks the target's instructions; generate the model again");
    int status = 0;
    for (int i = 0; i < NW_MODEL_INPUT_COUNT && status == 0; i++)
        status = nw_read_input(options->inputs[i], &nw_inputs[i], nw_model_input(instance, i));
    int failure = status == 0 ? nw_model_run(instance) : 0;
    if (failure != 0)
        status = nw_complain(NW_FAILED, "%s; check the inputs",
                             failure == 1 ? "an index is out of range" : "a custom kernel failed");
    if (status == 0)
        status = nw_deliver(options->folder, instance);
    nw_model_close(instance);
    return status;
}

/* The block must be NW_MODEL_MEMORY_ALIGN bytes longer than what it is to hold. */
static void *nw_aligned(char *block) {
    return block ? block + NW_MODEL_MEMORY_ALIGN - (uintptr_t)block % NW_MODEL_MEMORY_ALIGN : NULL;
}

static int nw_main(int argc, char **argv) {
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        nw_print_usage(stdout, argv[0]);
        return 0;
    }
    nw_options options = {NULL, "", NULL};
    if (nw_parse(argv + (argc > 0), &options) != 0) {
        nw_print_usage(stderr, argc > 0 ? argv[0] : "nw_model");
        return NW_BAD_USAGE;
    }
    size_t slack = NW_MODEL_MEMORY_ALIGN;
    char *memory = (char *)malloc(NW_MODEL_MEMORY_BYTES + slack);
    char *weights = options.weights ? (char *)malloc(NW_MODEL_WEIGHTS_BYTES + slack) : NULL;
    int status = !memory || (options.weights && !weights)
                     ? nw_complain(NW_FAILED, "out of memory")
                     : nw_work(&options, nw_aligned(memory), nw_aligned(weights));
    free(weights);
    free(memory);
    return status;
}

#ifdef NW_SEMIHOSTED
/* Start-up code seldom passes arguments, so they come from the debugger. */
int main(void) {
    char line[NW_LONGEST_PATH];
    char *words[NW_LONGEST_PATH / 2 + 1] = {NULL};
    uintptr_t room[] = {(uintptr_t)line, sizeof line};
    if (nw_ask_host(NW_HOST_COMMAND_LINE, room) != 0)
        return nw_complain(NW_BAD_USAGE, "the command line is too long; use shorter paths");
    int count = 0;
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    return nw_main(count, words);
}
#else
int main(int argc, char **argv) { return nw_main(argc, argv); }
#endif
