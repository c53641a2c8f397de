/* What keeps a small file from taking much time or memory. docs/limits.md states these. The limit
 * on rank, NW_MAX_RANK, is in kernel/contract.h, since kernels include nothing else. */
#ifndef NW_BASE_LIMITS_H
#define NW_BASE_LIMITS_H

#include <stdint.h>

enum {
    NW_MAX_FILE_NESTING = 100, /* Of protobuf messages, in bytes or in text, and of JSON. */
    NW_MAX_GRAPH_NESTING = 64, /* Of branches, loops and functions. */

    /* Of a tensor, and of an image with its padding. Below INT32_MAX by so much that a kernel can
     * round any count up to whole vectors, tiles and blocks. */
    NW_MAX_ELEMENTS = 2000 * 1000 * 1000,

    NW_MAX_PIXELS = 1 << 27, /* Of a photo that is given as an input. */

    NW_MAX_UNROLLED_TURNS = 1024, /* Of a loop whose shapes change. */
    NW_MAX_TURNS = 1 << 24,       /* In a run, of all the loops that no tensor's size bounds. */

    /* Where an operator becomes some operations for each of these. */
    NW_MAX_SEQUENCE = 1 << 16,
    NW_MAX_DETERMINANT_ROWS = 1024,
    NW_MAX_SVM_CLASSES = 1024,
    NW_MAX_QUANTIZED_FACTORS = 1024,
    NW_MAX_PYRAMID_LEVELS = 16,

    /* Planning rehearses each stream, at a cost of its rows times the square of its steps. Over
     * this, the steps form shorter streams or none. */
    NW_MAX_REHEARSAL = 1 << 19,

    /* A node of constants is left to the run if it grows to more elements than the first of these,
     * or if its work is over both of the others. */
    NW_MAX_FOLDED_ELEMENTS = 1 << 22,
    NW_MAX_FOLDED_WORK = 1 << 26,
    NW_FOLDED_WORK_PER_ELEMENT = 16
};

/* What building one program may spend in all: see nw_spend(). Large files earn more. */
enum {
    NW_MAX_NODES = 1 << 18,      /* Of the file, each time that a function or a loop expands. */
    NW_MAX_OPERATIONS = 1 << 21, /* Those that are folded or rewritten count too. */
    NW_MAX_FOLDING = 1 << 28,    /* In nw_node_work()'s units. */
    NW_FOLDING_PER_FILE_BYTE = 32,
    NW_BUILD_BYTES_PER_FILE_BYTE = 64
};
#define NW_MAX_BUILD_BYTES (UINT64_C(1) << 31)

/* What a run may take. --max-memory takes the place of the first two. */
#define NW_MAX_RUN_BYTES (UINT64_C(1) << 31)
#define NW_RUN_BYTES_PER_GIVEN_BYTE 64 /* Of the model's files and its inputs. */
#define NW_MAX_RUN_WORK 1e15

#endif
