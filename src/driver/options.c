#include "driver/options.h"

#include "backend/backends.h"
#include "base/text.h"
#include "program/program.h"

#include <string.h>

const nw_option_info nw_options[NW_OPTION_COUNT] = {
    [NW_OPTION_FOLDER] = {NULL, "DIR", "Write the files into this folder", NW_FOR_CODE | NW_FOR_RUN,
                          'o'},
    [NW_OPTION_NAME] = {"name", "NAME", "Start files and identifiers so (default: from MODEL)",
                        NW_FOR_CODE, 0},
    [NW_OPTION_WEIGHTS] = {"weights", "embed|file", "Where the weights go", NW_FOR_CODE, 0},
    [NW_OPTION_MAIN] = {"main", NULL, "Add a program that runs the model on .npy files",
                        NW_FOR_CODE, 0},
    [NW_OPTION_DEPFILE] = {"depfile", "FILE", "List the files that were read, for Make or Ninja",
                           NW_FOR_COMPILE, 0},
    [NW_OPTION_FORMAT] = {"format", "npy|pb", "The form of the files that -o writes", NW_FOR_RUN,
                          0},
    [NW_OPTION_EXPECT] = {"expect", "OUTPUT...", "Compare with these files, not with ref",
                          NW_FOR_VERIFY, 0},
    [NW_OPTION_RUNNER] = {"runner", "COMMAND",
                          "Start the program through this, such as an emulator", NW_FOR_VERIFY, 0},
    [NW_OPTION_SEED] = {"seed", "N", "Of the inputs that are made without files (default: 0)",
                        NW_FOR_VERIFY, 0},
    [NW_OPTION_TOLERANCE] = {"tolerance", "SHARE",
                             "Allow this share of an output's largest magnitude", NW_FOR_VERIFY, 0},
    [NW_OPTION_LABELS] = {"labels", "FILE", "Print the top five classes, named one a line",
                          NW_FOR_RUN, 0},
    [NW_OPTION_MEAN] = {"mean", "M[,M,M]", "Give an image as (pixel - mean) / std", NW_FOR_IMAGES,
                        0},
    [NW_OPTION_STD] = {"std", "S[,S,S]", "The divisor that goes with --mean", NW_FOR_IMAGES, 0},
    [NW_OPTION_PIXELS] = {"pixels", "auto|0..1|0..255", "The scale of that pixel", NW_FOR_IMAGES,
                          0},
    [NW_OPTION_BGR] = {"bgr", NULL, "Give an image's blue first, as Caffe's models expect",
                       NW_FOR_IMAGES, 0},
    [NW_OPTION_LAYOUT] = {"layout", "auto|nchw|nhwc", "Where an image's channels go", NW_FOR_IMAGES,
                          0},
    [NW_OPTION_RESIZE] = {"resize", "stretch|crop", "How to fit an image of other proportions",
                          NW_FOR_IMAGES, 0},
    [NW_OPTION_SECONDS] = {"seconds", "S", "How long to measure (default: 1)",
                           NW_FOR_BENCH | NW_FOR_INSPECT, 0},
    [NW_OPTION_PROFILE] = {"profile", NULL, "Add times by step and by kernel",
                           NW_FOR_BENCH | NW_FOR_INSPECT, 0},
    [NW_OPTION_TRACE] = {"trace", "FILE", "Write a Chrome trace of one run",
                         NW_FOR_RUN | NW_FOR_BENCH, 0},
    [NW_OPTION_JSON] = {"json", NULL, "Print JSON", NW_FOR_BENCH | NW_FOR_INSPECT | NW_FOR_VERIFY,
                        0},
    [NW_OPTION_HTML] = {"html", "FILE", "Write a page to explore (-: standard output)",
                        NW_FOR_INSPECT, 0},
    [NW_OPTION_DOT] = {"dot", "FILE", "Write the graph for Graphviz (-: standard output)",
                       NW_FOR_INSPECT, 0},
    [NW_OPTION_TARGET] = {"target", "TARGET", "The processor to choose kernels for", NW_FOR_MODELS,
                          0},
    [NW_OPTION_BACKEND] = {"backend", "BACKEND", "What runs the steps", NW_FOR_MODELS, 0},
    [NW_OPTION_PLACE] = {"place", "OP=BACKEND", "Move an operator type or a node; repeatable",
                         NW_FOR_MODELS, 0},
    [NW_OPTION_DEVICE] = {"device", "DEVICE", "An OpenCL device, by its number or part of its name",
                          NW_FOR_MODELS, 0},
    [NW_OPTION_SHAPE] = {"shape", "INPUT=1x3x224x224", "Fix an input's shape; repeatable",
                         NW_FOR_MODELS | NW_FOR_RESHAPE, 0},
    [NW_OPTION_DIM] = {"dim", "NAME=N", "Fix a named dimension; repeatable",
                       NW_FOR_MODELS | NW_FOR_RESHAPE, 0},
    [NW_OPTION_CONST] = {"const", "INPUT=FILE", "Turn an input into a constant; repeatable",
                         NW_FOR_MODELS, 0},
    [NW_OPTION_OUTPUT] = {"output", "NAME", "Output this tensor, not the model's own; repeatable",
                          NW_FOR_MODELS, 0},
    [NW_OPTION_STATE] = {"state", "OUTPUT=INPUT", "Feed an output back as inner state; repeatable",
                         NW_FOR_MODELS, 0},
    [NW_OPTION_PARAMS] = {"params", "FILE", "The weights, for a format that keeps them apart",
                          NW_FOR_MODELS, 0},
    [NW_OPTION_THREADS] = {"threads", "N", "How many threads to use (default: 1)", NW_FOR_MODELS,
                           0},
    [NW_OPTION_OPTIMIZE] = {"optimize", "speed|memory", "What to favour", NW_FOR_MODELS, 0},
    [NW_OPTION_MAX_MEMORY] = {"max-memory", "BYTES",
                              "Give the fastest plan that fits this much RAM", NW_FOR_MODELS, 0},
    [NW_OPTION_NO_WINOGRAD] = {"no-winograd", NULL,
                               "Convolve directly: slower, with smaller weights", NW_FOR_MODELS, 0},
    [NW_OPTION_LEVEL] = {NULL, "0", "Make no optional graph rewrites", NW_FOR_MODELS, 'O'},
    [NW_OPTION_DUMP_PASSES] = {"dump-passes", "DIR",
                               "Write the graph after each pass, as text and dot", NW_FOR_MODELS,
                               0},
    [NW_OPTION_INPUT] = {"input", "FILE", "Settle an input's shape and first value", NW_FOR_LOAD,
                         0},
    [NW_OPTION_PLANS] = {"plans", "N", "How many plans a model keeps (default: 8)", NW_FOR_LOAD, 0},
    [NW_OPTION_HELP] = {"help", NULL, "Print this help", NW_FOR_COMMANDS, 'h'},
    [NW_OPTION_VERSION] = {"version", NULL, "Print the version", NW_FOR_COMMANDS, 0},
};

const char *nw_option_spelling(nw_job *job, nw_option id) {
    const nw_option_info *option = &nw_options[id];
    return option->name ? nw_format(job, "--%s", option->name)
                        : nw_format(job, "-%c", option->letter);
}

const char *nw_option_name(nw_job *job, nw_option id) {
    return nw_options[id].name ? nw_options[id].name : nw_format(job, "%c", nw_options[id].letter);
}

nw_names nw_option_choices(nw_job *job, nw_option id) {
    nw_names choices = {0};
    const char *value = nw_options[id].value;
    if (id == NW_OPTION_TARGET) {
        NW_PUSH(job, choices, "native");
        for (const nw_target *target = nw_targets; target->name; target++)
            NW_PUSH(job, choices, target->name);
    } else if (id == NW_OPTION_BACKEND) {
        for (const nw_backend *const *backend = nw_backends; *backend; backend++)
            NW_PUSH(job, choices, (*backend)->name);
        NW_PUSH(job, choices, "auto");
    } else if (value && (*value < 'A' || *value > 'Z')) { /* Capitals stand for any text. */
        for (int length; *value; value += length + (value[length] == '|')) {
            length = (int)strcspn(value, "|");
            NW_PUSH(job, choices, nw_format(job, "%.*s", length, value));
        }
    }
    return choices;
}
