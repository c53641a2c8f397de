/* The weights of a generated model: a header, then the constants. See docs/generated-code.md. */
#ifndef NW_EMIT_C_WEIGHTS_H
#define NW_EMIT_C_WEIGHTS_H

#include "emit/c/emitter.h"

/* Kernels load vectors from any address, so weights need only the alignment of their elements. */
enum { NW_WEIGHTS_ALIGN = 8, NW_WEIGHTS_HEADER_WORDS = 16 };

typedef enum { NW_WEIGHTS_IN_FILE, NW_WEIGHTS_ASSEMBLED, NW_WEIGHTS_IN_STRINGS } nw_weights_form;

typedef struct {
    nw_weights_form form;
    uint32_t header[NW_WEIGHTS_HEADER_WORDS];
    uint64_t hash;
    size_t size; /* With the header. */

    /* The offset at which each part starts. Embedded, part N is what NAME_weights_N() returns.
     * Only strings take more than one. */
    NW_LIST(size_t) parts;
} nw_weights;

nw_weights nw_weights_lay_out(const nw_emitter *emitter);

/* Where in the file a constant view starts. */
size_t nw_weights_position(const nw_program *program, const nw_view *view);

/* The C expression for the address of a constant view, given that for the first part. */
const char *nw_weights_address(const nw_emitter *emitter, const nw_weights *weights,
                               const nw_view *view, const char *first_part);

void nw_emit_weights(nw_emitter *emitter, const nw_weights *weights);
void nw_emit_remove_stale_weights(nw_emitter *emitter);

#endif
