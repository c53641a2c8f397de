/* libnnweld loads neural networks, runs them, and compiles them to C. docs/library.md is its guide.
 *
 * These rules hold for every function:
 * - It never prints, exits or aborts. If it can fail it returns a status, and nnweld_message() says
 *   why. A call that fails changes nothing, but that it sets a handle that it would make to NULL.
 * - A pointer may be NULL only where that is said. Strings are copied.
 * - Options are an array of strings that ends in NULL, or are NULL. They are those of the nnweld
 *   command without the dashes: "threads=2", "shape=image=1x3x8x8", "no-winograd", "O=0".
 * - Any number of threads may share a model, or a setup that none of them changes. A context serves
 *   one thread at a time. Handles may be freed in any order, and freeing NULL does nothing.
 * - A callback runs on the thread of the call that causes it, and must return in the ordinary way.
 *
 * Later versions add functions, options, enumerators, and fields at the end of any struct, which
 * only the library makes. They change nothing that is here. */
#ifndef NNWELD_H
#define NNWELD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Such as "1.2.3". */
const char *nnweld_version(void);

/* Treat a status that you do not know as NNWELD_FAILED. */
typedef enum {
    NNWELD_OK = 0,
    NNWELD_FAILED = 1, /* The work failed or was refused, as for a bad file or a lack of memory. */
    NNWELD_MISUSED = 2 /* The call itself is wrong, as with an unknown option. */
} nnweld_status;

/* The cause of this thread's last failure, and its remedy. It lasts until the next one. */
const char *nnweld_message(void);

/* Tensors */

typedef enum {
    NNWELD_FLOAT32 = 0,
    NNWELD_FLOAT64 = 1,
    NNWELD_FLOAT16 = 2,
    NNWELD_BFLOAT16 = 3,
    NNWELD_INT8 = 4,
    NNWELD_UINT8 = 5,
    NNWELD_INT16 = 6,
    NNWELD_UINT16 = 7,
    NNWELD_INT32 = 8,
    NNWELD_UINT32 = 9,
    NNWELD_INT64 = 10,
    NNWELD_UINT64 = 11,
    NNWELD_BOOL = 12 /* One byte, which must be 0 or 1. */
} nnweld_dtype;

/* Dense and row-major, in the model's own layout. */
typedef struct {
    const char *name;
    void *data;
    size_t bytes;    /* Of the elements that `shape` counts. */
    size_t capacity; /* The same, but for an output whose size depends on the data: its largest. */
    const int64_t *shape;
    int32_t rank;
    int32_t dtype; /* An nnweld_dtype. */

    /* An element q stands for (q - zero_point) * scale. Zero where no one scale applies. */
    float scale;
    int32_t zero_point;
} nnweld_tensor;

/* A setup is what models are read with beyond options. Whatever takes one also takes NULL, and
 * copies what it needs. */

typedef struct nnweld_setup nnweld_setup;

nnweld_status nnweld_setup_new(nnweld_setup **setup);
void nnweld_setup_free(nnweld_setup *setup);

/* Hears what a user should know of work that goes on, such as a size that was assumed. Without one,
 * notices are dropped. It must not use the model that is being built, or a context of that. */
typedef void nnweld_listener(void *user, const char *notice);
void nnweld_setup_listen(nnweld_setup *setup, nnweld_listener *listener, void *user);

/* Makes these bytes stand for the file of this name, spelled exactly so: a model, the file of an
 * option, or the external data that an ONNX model names. A model in memory reads no file that is
 * not named. The bytes are not copied, and must last while a model that was loaded with them or one
 * of its contexts does. */
nnweld_status nnweld_setup_add_file(nnweld_setup *setup, const char *name, const void *bytes,
                                    size_t size);

/* Models */

typedef struct nnweld_model nnweld_model;

/* Reads an ONNX, TFLite, Circle, Caffe or Caffe2 model, and plans it for this machine. Its files
 * are held open, and may then be removed or replaced. If one is written over, only nnweld_reshape()
 * is affected, and fails. */
nnweld_status nnweld_load(const nnweld_setup *setup, const char *path, const char *const *options,
                          nnweld_model **model);

/* Its memory goes with the last of its contexts. */
void nnweld_model_free(nnweld_model *model);

/* Takes a report, which is followed by a zero byte. Anything but 0 fails the call. */
typedef int nnweld_writer(void *user, const char *text, size_t size);

/* These do what the commands of the same name do, for any target, and give what those print to
 * `writer`, which may be NULL. Their files appear together or not at all. */
nnweld_status nnweld_compile(const nnweld_setup *setup, const char *path,
                             const char *const *options, nnweld_writer *writer, void *user);
nnweld_status nnweld_inspect(const nnweld_setup *setup, const char *path,
                             const char *const *options, nnweld_writer *writer, void *user);

/* An input or an output before shapes are settled. The rank, a size or the type is -1 where it is
 * open or not known yet, and the scale is then 0. */
typedef struct {
    const char *name;
    const int64_t *shape;
    const char *const *axis_names; /* Each is NULL, or what the model calls an open size. */
    int32_t rank;
    int32_t dtype;
    float scale;
    int32_t zero_point;
} nnweld_port;

typedef struct {
    const char *name;
    const void *bytes;
    size_t size;
} nnweld_file;

/* `files` are all that came from the disk, and one may be listed twice. With those added to a
 * setup, `path` loads the same model from memory. */
typedef struct {
    const char *path;
    const nnweld_port *const *inputs, *const *outputs;
    const nnweld_file *const *files;
    int32_t input_count, output_count, file_count;
    int32_t is_settled; /* 0 if a plan needs a size that is open, or the value of an input. */
} nnweld_outline;

/* The outline and all that it points to last while this runs. */
typedef void nnweld_outline_reader(void *user, const nnweld_outline *outline);

/* Reads a model with the options of nnweld_load(), and makes no plan. So it needs no shapes. It
 * fails for a bad file or a missing operator, and for any other fault of a node if the model is
 * settled. Under the option "input", an input whose value the plan needs is left out. */
nnweld_status nnweld_read_outline(const nnweld_setup *setup, const char *path,
                                  const char *const *options, nnweld_outline_reader *reader,
                                  void *user);

/* A context holds the tensors, the state and the threads for one run at a time. */

typedef struct nnweld_context nnweld_context;

/* It starts with the shapes that the model was loaded with. */
nnweld_status nnweld_context_new(nnweld_model *model, nnweld_context **context);
void nnweld_context_free(nnweld_context *context);

/* In the model's own order, and NULL for an index that it lacks. Write an input's `data`, run, and
 * read an output's. The library keeps the description up to date until the shapes next change. */
int nnweld_input_count(const nnweld_context *context);
int nnweld_output_count(const nnweld_context *context);
const nnweld_tensor *nnweld_input(const nnweld_context *context, int index);
const nnweld_tensor *nnweld_output(const nnweld_context *context, int index);

/* Takes the options "shape" and "dim", in place of all that settled shapes in nnweld_load(). Unless
 * they are the ones that the context has, it is then like a new one, with new tensors, no bindings
 * and its first state. The model plans anew for options that it has not seen lately, which takes as
 * long as loading, and makes others wait who change shapes or free a context. */
nnweld_status nnweld_reshape(nnweld_context *context, const char *const *options);

/* Makes the caller's buffer, of at least the tensor's `capacity`, its `data`. NULL undoes that.
 * Where the plan and the buffer's alignment allow, kernels use it directly, and elsewhere each run
 * copies. An input's buffer is never written. A run refuses an output's that overlaps another. */
nnweld_status nnweld_bind_input(nnweld_context *context, int index, const void *data, size_t bytes);
nnweld_status nnweld_bind_output(nnweld_context *context, int index, void *data, size_t bytes);

/* On the CPU, a run that succeeds allocates nothing. After one that fails, the outputs and the
 * state mean nothing. Inputs stay as they are, unless the plan saves memory: then write each
 * unbound input before every run, and read the outputs before that. */
nnweld_status nnweld_run(nnweld_context *context);

/* Whether anything lasts from run to run: 1 or 0. */
int nnweld_has_state(const nnweld_context *context);

/* Gives that state its first value again. */
void nnweld_reset(nnweld_context *context);

/* Custom operators */

/* One use of an operator in a model. It and its tensors last while nnweld_prepare runs. */
typedef struct nnweld_node nnweld_node;

/* Checks a node, sets every output, and leaves in the parameters what its kernel must know. It runs
 * for each node of each plan, under the listener's rule. Returns NULL, or why it refuses. */
typedef const char *nnweld_prepare(void *user, nnweld_node *node);

/* Writes the whole of each output, from nothing but the inputs and the parameters. An input that is
 * left out is NULL. Several contexts may call it at once. Anything but 0 fails the run. */
typedef int nnweld_kernel(const void *const *inputs, void *const *outputs, const void *params);

/* `name` is a TFLite custom code, or an ONNX op_type after its domain and a dot. It takes the place
 * of an operator of nnweld's that has that name. A loaded model calls `kernel`. Generated C
 * declares and calls an external nnweld_kernel with the name in `symbol`. Either of the two may be
 * NULL. */
nnweld_status nnweld_setup_add_operator(nnweld_setup *setup, const char *name,
                                        nnweld_prepare *prepare, void *user, nnweld_kernel *kernel,
                                        const char *symbol);

/* An input is NULL if it is left out. Only a constant one has `data`, which must not be written. */
int nnweld_node_input_count(const nnweld_node *node);
int nnweld_node_output_count(const nnweld_node *node);
const nnweld_tensor *nnweld_node_input(const nnweld_node *node, int index);

/* NULL if the node lacks it. One that is never asked for makes the model fail to load. ONNX gives
 * int64 and float32 numbers, lists of those, tensors, and strings as uint8. TFLite gives the
 * numbers in a FlexBuffers map as float64, and "custom_options" as uint8, which counts for them
 * all. */
const nnweld_tensor *nnweld_node_attribute(nnweld_node *node, const char *name);

/* If one of these two fails, so does the model, with that message. */
nnweld_status nnweld_node_set_output(nnweld_node *node, int index, int32_t dtype, int32_t rank,
                                     const int64_t *shape);

/* The bytes are copied among the weights, where they are aligned to 8. For generated C they must
 * mean the same on the target, so keep to types of a fixed width. */
nnweld_status nnweld_node_set_params(nnweld_node *node, const void *bytes, size_t size);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
