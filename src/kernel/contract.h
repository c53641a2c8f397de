/* What every kernel promises.
 *
 * A kernel is `int nw_NAME(const PARAMS *params, const nw_call *call)`. It does the items of work
 * from call->begin up to call->end, in any split, with the same result. It allocates nothing, keeps
 * nothing, and touches no byte outside its operands and scratch. It returns 0 or an nw_status.
 * Several threads may do different items at once, each with scratch of its own.
 *
 * The runtime links these files, and the C back end copies from their text the definitions that a
 * model needs. So they keep to a small part of C:
 * - ISO C99 outside simd/ and the threads of drive/, with no conditional but the include guard.
 *   There, and in f32/tile.h, an #ifdef may choose among definitions of one macro.
 * - What the target aarch64 uses is GNU C++ too, for the Arm Compute Library's targets: a void
 *   pointer that is not an nw_call's needs a cast, and a compound literal has no address.
 * - Every function is static inline, and every name is unique across the folder.
 * - A parameter struct holds int32_t, float, enums, and structs and arrays of those.
 * - A `case` of an enumerator is dropped where nothing else names that enumerator. Each one
 *   therefore ends in `return` or `break`, and a function must still build without it.
 *
 * Strides and offsets count elements. */
#ifndef NW_KERNEL_CONTRACT_H
#define NW_KERNEL_CONTRACT_H

#include <stddef.h>
#include <stdint.h>

#define NW_MAX_RANK 8
#define NW_MAX_INPUTS 6
#define NW_MAX_OUTPUTS 1
#define NW_MAX_THREADS 64

typedef struct {
    const void *in[NW_MAX_INPUTS]; /* NULL where an optional operand is left out. */
    void *out[NW_MAX_OUTPUTS];
    void *scratch;
    int32_t begin, end;

    /* In a stream, an operand may be a window that lacks so many of its first elements. */
    int32_t skipped[NW_MAX_INPUTS], out_skipped;
} nw_call;

/* Bits, so that the statuses of several steps add up. */
typedef enum { NW_DONE = 0, NW_INDEX_OUT_OF_RANGE = 1 } nw_status;

typedef enum {
    NW_F32,
    NW_F64,
    NW_F16,
    NW_BF16,
    NW_I8,
    NW_U8,
    NW_I16,
    NW_U16,
    NW_I32,
    NW_U32,
    NW_I64,
    NW_U64,
    NW_BOOL
} nw_dtype;

static inline int32_t nw_min(int32_t a, int32_t b) { return a < b ? a : b; }

static inline int32_t nw_max(int32_t a, int32_t b) { return a > b ? a : b; }

/* For a >= 0 and b > 0. */
static inline int32_t nw_divide_up(int32_t a, int32_t b) { return a / b + (a % b != 0); }

#endif
