/* What every kernel starts with. A work-item does one piece of the output, and the build says how
 * large that is on this device:
 *
 * WIDTH  The columns of a piece, which are one vector: 4 or 16.
 * ROWS   The rows of a piece.
 * BAND   So many pieces that lie above each other come in a row, to share weights in the cache.
 * TEAM   The most work-items that share a sum. */
typedef int int32_t;
#include "backend/opencl/kernels/params.h"

#define PASTE(a, b) a##b
#define WIDE(name, width) PASTE(name, width)
typedef WIDE(float, WIDTH) vector;
#define load_vector(from) WIDE(vload, WIDTH)(0, from)
#define store_vector(value, to) WIDE(vstore, WIDTH)(value, 0, to)

#define FOR_EACH_ROW(r) _Pragma("unroll") for (int r = 0; r < ROWS; r++)

/* An operand is two arguments. The address of one that is left out is null. */
#define OPERAND(name) global char *name##_memory, ulong name##_offset
#define ADDRESS(type, name) ((global type *)(name##_memory + name##_offset))
#define FLOATS(name) ADDRESS(float, name)

typedef struct {
    int column, row, batch;
    int count; /* Of columns. Zero for a work-item that only fills up the last work-group. */
} piece;

static inline piece piece_at(const nw_cl_work *work, uint index) {
    const uint across = nw_divide_up(work->columns, WIDTH), down = nw_divide_up(work->rows, ROWS);
    const uint batch = index / (across * down);
    index -= batch * across * down;
    const uint top = index / (across * BAND) * BAND;
    const uint height = BAND == 1 ? 1 : min((uint)BAND, down - top);
    index -= top * across;
    const int column = index / height * WIDTH;
    const int count = batch < work->batches ? min(WIDTH, work->columns - column) : 0;
    return (piece){column, (top + index % height) * ROWS, batch, count};
}

/* The lanes past `count` get the filling. */
static inline vector load_or(global const float *from, int stride, int count, float filling) {
    if (stride == 1 && count == WIDTH)
        return load_vector(from);
    float lanes[WIDTH];
    store_vector((vector)filling, lanes);
#pragma unroll 1
    for (int i = 0; i < count; i++)
        lanes[i] = from[i * stride];
    return load_vector(lanes);
}

static inline vector load(global const float *from, int stride, int count) {
    return stride == 0 ? (vector)*from : load_or(from, stride, count, 0);
}

static inline void store(vector value, global float *to, int stride, int count) {
    if (stride == 1 && count == WIDTH) {
        store_vector(value, to);
        return;
    }
    float lanes[WIDTH];
    store_vector(value, lanes);
#pragma unroll 1
    for (int i = 0; i < count; i++)
        to[i * stride] = lanes[i];
}

/* Unlike fmax() and fmin(), NaN if either is. */
static inline vector larger(vector a, vector b) { return ((a > b) | (a != a)) ? a : b; }
static inline vector smaller(vector a, vector b) { return ((a < b) | (a != a)) ? a : b; }
