/* A network as kernel calls over buffers. The runtime runs it, and the C back end prints it. */
#ifndef NW_PROGRAM_PROGRAM_H
#define NW_PROGRAM_PROGRAM_H

#include "base/list.h"
#include "graph/custom.h"
#include "graph/launch.h"
#include "program/backend.h"
#include "program/target.h"

typedef enum {
    NW_BUFFER_TEMPORARY, /* From its first write to its last use. Scratch is one too. */
    NW_BUFFER_VARIABLE,  /* The same, but a branch or a loop may write it again. */
    NW_BUFFER_WINDOW,    /* Some rows of a tensor that only a stream's steps see. */
    NW_BUFFER_STATE,     /* A variable that lasts from run to run. */
    NW_BUFFER_INPUT,     /* From before the first step, to the end unless inputs are reused. */
    NW_BUFFER_OUTPUT,    /* From its first write on. */
    NW_BUFFER_CONSTANT   /* In the weights, not in the arena. */
} nw_buffer_kind;

typedef struct {
    nw_buffer_kind kind;
    nw_space space;
    int id; /* Its index in the program. */
    size_t size;
    nw_shape shape;   /* Of the tensor that it was made for. */
    const void *data; /* Of a constant. */

    /* Set by planning. Until then, `first_step` is that of the first write, or -1. */
    size_t share;              /* Where each part of the work has its own, the bytes of each. */
    size_t offset;             /* In the arena or in the weights. */
    int first_step, last_step; /* Inputs start at -1. What outlasts a run ends at the step count. */
} nw_buffer;

/* A tensor in a buffer. An operand that is left out has no buffer. */
typedef struct nw_view {
    nw_buffer *buffer;
    nw_dtype dtype;
    nw_layout layout;
} nw_view;

/* The axes of an image, as the window kernels and the streams take it. */
enum { NW_BATCH_AXIS, NW_Y_AXIS, NW_X_AXIS, NW_CHANNEL_AXIS, NW_IMAGE_RANK };

/* Steps that run as one: a single step, or a stream of them. */
typedef struct {
    int first, count;
    int band;  /* The rows that a turn of a stream finishes. Zero if it is no stream. */
    int parts; /* Equal shares of the last step's work, which threads may do at once. */

    /* An operand that a stream reads for the last time, row by row. Its output may overlap that, if
     * it starts at least `lead` bytes before it. */
    const nw_buffer *consumed;
    ptrdiff_t lead;
} nw_step_group;

typedef struct nw_step {
    nw_kernel_id kernel;
    const void *params;
    int work; /* One call over the range from 0 to `work` does the step. */
    const nw_backend *backend;
    const char *name;             /* Of a kernel that only its back end knows. */
    const nw_custom_call *custom; /* Of a user's operator, else NULL. */
    nw_view inputs[NW_MAX_INPUTS];
    nw_view output;
    nw_view scratch;

    /* Bit i: the output may lie exactly on input i, whose elements the kernel reads before it
     * writes the ones in their place. */
    unsigned in_place;

    /* It has taps if each item is a row of an image, and the operands may be windows. It then says
     * which rows of the first operand each row reads. Any other operand that is an image of the
     * output's batch and height must be read row for row. */
    nw_slide rows;

    nw_step_group group; /* Alone and unshared, until it is scheduled. */

    /* A step that steers goes on here, unless it has a condition, its one input, that holds. */
    int jump;
    bool may_not_end; /* Of a while whose turns no tensor's size bounds. */

    int value;      /* One more than the id of the graph's value that it is for, or zero. */
    nw_names nodes; /* The source nodes that it computes, as the file spells them. */
    int64_t macs;   /* In a whole run. */
    int64_t turns;  /* How often a run does it, where a loop that the data ends counts once. */
} nw_step;

/* Always dense. */
typedef struct {
    const char *name;
    nw_view view;
    nw_view shape; /* Where it has a buffer, the sizes after a run. The view is then only room. */
    nw_quantization quantization;
} nw_program_port;

typedef struct {
    nw_view view;
    nw_view initial; /* A constant. Without a buffer, zeros. */
} nw_program_state;

typedef struct nw_program {
    const nw_target *target;
    int threads;
    bool reuses_inputs; /* Whether a run may overwrite them, and they the outputs. */
    NW_LIST(nw_program_port) inputs, outputs;
    NW_LIST(nw_program_state) states;
    NW_LIST(nw_step) steps;
    NW_LIST(nw_buffer *) buffers; /* Constants are in the order of their offsets. */

    /* Set by planning. */
    size_t arena_bytes;
    size_t state_bytes;       /* The start of the arena, which lasts from run to run. */
    int peak_step;            /* Where the bound is met, or -1 if before the first step. */
    size_t lower_bound_bytes; /* The most bytes that hold a needed value at any one step. */
    size_t weights_bytes;     /* Constants start at offset 0, each at the target's alignment. */

    /* The same two for the buffers on the device. */
    size_t device_arena_bytes, device_weights_bytes;
} nw_program;

/* With steps and buffers of its own, so that it can be planned in another way. */
nw_program *nw_program_copy(nw_job *job, const nw_program *program);

/* Visits each view of the ports, the states and the steps, in the order of use. */
void nw_visit_views(nw_program *program, void (*visit)(void *state, nw_view *view), void *state);

/* The byte of its buffer at which a view's first element lies: the address that a kernel takes. */
size_t nw_view_start(const nw_view *view);

/* The same byte, counted in the arena or in the weights. */
size_t nw_view_offset(const nw_view *view);

/* What each part of the work has of it: a share, or else all. */
size_t nw_part_bytes(const nw_buffer *buffer);
/* Whether it is written again and again: a variable, or state. */
bool nw_is_variable(const nw_buffer *buffer);

bool nw_view_equal(const nw_view *a, const nw_view *b);

const char *nw_step_name(const nw_step *step);

/* Whether it is an if, else, while or end, which has no output. */
bool nw_step_steers(const nw_step *step);

nw_type nw_view_type(const nw_view *view);
/* Those of its elements, however they lie. */
size_t nw_view_bytes(const nw_view *view);
/* Whether it is dense, and the whole of its buffer. */
bool nw_fills_its_buffer(const nw_view *view);
/* The elements in a row of an image, and their bytes. */
int nw_row_length(const nw_view *image);
int64_t nw_row_bytes(const nw_view *image);

size_t nw_aligned(const nw_program *program, size_t size);

/* A generated instance has its own fields, those of its threads among them, and then the arena. */
size_t nw_instance_bytes(const nw_program *program);

/* On the host and the device together. */
size_t nw_program_memory_bytes(const nw_program *program);
size_t nw_program_weights_bytes(const nw_program *program);

int64_t nw_program_macs(const nw_program *program);

#endif
