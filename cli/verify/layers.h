/* Looks inside the generated program, for the first layer that is wrong. */
#ifndef NW_CLI_VERIFY_LAYERS_H
#define NW_CLI_VERIFY_LAYERS_H

#include "verification.h"

typedef struct {
    const divergence *divergence; /* May be NULL. */
    bool is_sound;                /* Whether all that the program did is accounted for. */
    const char *remark;           /* A sentence, or NULL. */
} inquiry;

/* `outputs` are the program's. Unless they agree with the reference's, it also tries to account for
 * the difference. It does not fail: what stops it becomes the remark. */
inquiry examine_layers(const verification *self, tensors outputs, bool outputs_agree);

#endif
