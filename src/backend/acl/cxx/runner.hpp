#include <exception>

static int nw_complain(int status, const char *format, ...);

// The class may have the name of a member, a parameter or a function of the system.
using nw_class = class ::nw_model;

// The class, in the form that the program below calls.
struct nw_instance {
    nw_class nw_object;
};

static nw_instance *nw_instance_init(void *, const void *weights) {
    try {
        return new nw_instance{nw_class(weights, NW_MODEL_WEIGHTS_BYTES)};
    } catch (const std::exception &error) {
        exit(nw_complain(EXIT_FAILURE, "%s", error.what()));
    }
}

static int nw_instance_run(nw_instance *instance) {
    try {
        instance->nw_object.run();
        return 0;
    } catch (const std::exception &error) {
        exit(nw_complain(EXIT_FAILURE, "%s", error.what()));
    }
}

static void *nw_instance_input(nw_instance *instance, int index) {
    return instance->nw_object.input(index);
}

static const void *nw_instance_output(nw_instance *instance, int index) {
    return instance->nw_object.output(index);
}

static const int32_t *nw_instance_shape_of_output(nw_instance *instance, int index) {
    return instance->nw_object.shape_of_output(index);
}

static void nw_instance_close(nw_instance *instance) { delete instance; }

// The class has memory of its own.
#define NW_MODEL_MEMORY_BYTES 0
#define NW_MODEL_MEMORY_ALIGN 64
#define NW_MODEL_WEIGHTS_EMBEDDED 0

// It throws where C returns these.
#define NW_MODEL_INDEX_OUT_OF_RANGE 0
#define NW_MODEL_TOO_MANY_TURNS 0
