/* Lets main.c be built and linted as it is. In generated code the model's own header and tables
 * take this file's place, and the model's name takes that of nw_model. The other headers of this
 * folder are parts of main.c, and are copied to where it includes them. */
#ifndef NW_EMIT_C_RUNNER_STAND_IN_H
#define NW_EMIT_C_RUNNER_STAND_IN_H

enum {
    NW_MODEL_MEMORY_BYTES = 192,
    NW_MODEL_MEMORY_ALIGN = 64,
    NW_MODEL_WEIGHTS_EMBEDDED = 0,
    NW_MODEL_WEIGHTS_BYTES = 64,
    NW_MODEL_INPUT_COUNT = 1,
    NW_MODEL_OUTPUT_COUNT = 1,
    NW_MODEL_INDEX_OUT_OF_RANGE = 1,
    NW_MODEL_TOO_MANY_TURNS = 4
};

struct nw_model *nw_model_init(void *memory, const void *weights);
void *nw_model_input(struct nw_model *instance, int index);
const void *nw_model_output(struct nw_model *instance, int index);
const int32_t *nw_model_shape_of_output(struct nw_model *instance, int index);
int nw_model_run(struct nw_model *instance);
void nw_model_close(struct nw_model *instance);

static const nw_port nw_inputs[] = {{"x", "float32", "<f4", 4, 1, {3}}};
static const nw_port nw_outputs[] = {{"y", "float32", "<f4", 4, 1, {3}}};

#endif
