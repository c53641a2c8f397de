#include "options.h"

#include "backend/backends.h"
#include "base/text.h"
#include "commands.h"
#include "program/program.h"

#include <string.h>

const command_info commands[COMMAND_COUNT] = {
    [COMPILE] = {"compile", "MODEL", NULL, "Write a model as dependency-free C", compile_command},
    [RUN] = {"run", "MODEL", "INPUT...", "Run a model on input files", run_command},
    [BENCH] = {"bench", "MODEL", "[INPUT...]", "Time a model, whole or step by step",
               bench_command},
    [INSPECT] = {"inspect", "MODEL", NULL, "Show a model's inputs, outputs, steps and memory",
                 inspect_command},
    [OPERATORS] = {"operators", "[FORMAT]", NULL, "List the operators that nnweld reads",
                   operators_command},
};

const option_info options[OPTION_COUNT] = {
    [OPTION_FOLDER] = {NULL, "DIR", "Write the files into this folder", 1 << COMPILE | 1 << RUN,
                       'o'},
    [OPTION_NAME] = {"name", "NAME", "Start files and identifiers so (default: from MODEL)",
                     1 << COMPILE, 0},
    [OPTION_WEIGHTS] = {"weights", "embed|file", "Where the weights go", 1 << COMPILE, 0},
    [OPTION_MAIN] = {"main", NULL, "Add a program that runs the model on .npy files", 1 << COMPILE,
                     0},
    [OPTION_FORMAT] = {"format", "npy|pb", "The form of the files that -o writes", 1 << RUN, 0},
    [OPTION_SECONDS] = {"seconds", "S", "How long to measure (default: 1)", 1 << BENCH, 0},
    [OPTION_PROFILE] = {"profile", NULL, "Add times by step and by kernel", 1 << BENCH, 0},
    [OPTION_JSON] = {"json", NULL, "Print JSON", 1 << BENCH | 1 << INSPECT, 0},
    [OPTION_DOT] = {"dot", "FILE", "Write the graph for Graphviz (-: standard output)",
                    1 << INSPECT, 0},
    [OPTION_TARGET] = {"target", "TARGET", "The processor to choose kernels for", MODEL_COMMANDS,
                       0},
    [OPTION_BACKEND] = {"backend", "BACKEND", "Tuned kernels, or the plain reference",
                        MODEL_COMMANDS, 0},
    [OPTION_SHAPE] = {"shape", "INPUT=1x3x224x224", "Fix an input's shape; repeatable",
                      MODEL_COMMANDS, 0},
    [OPTION_DIM] = {"dim", "NAME=N", "Fix a named dimension; repeatable", MODEL_COMMANDS, 0},
    [OPTION_CONST] = {"const", "INPUT=FILE", "Turn an input into a constant; repeatable",
                      MODEL_COMMANDS, 0},
    [OPTION_OUTPUT] = {"output", "NAME", "Output this tensor, not the model's own; repeatable",
                       MODEL_COMMANDS, 0},
    [OPTION_STATE] = {"state", "OUTPUT=INPUT", "Feed an output back as inner state; repeatable",
                      MODEL_COMMANDS, 0},
    [OPTION_PARAMS] = {"params", "FILE", "The weights, for a format that keeps them apart",
                       MODEL_COMMANDS, 0},
    [OPTION_THREADS] = {"threads", "N", "How many threads to use (default: 1)", MODEL_COMMANDS, 0},
    [OPTION_OPTIMIZE] = {"optimize", "speed|memory", "What to favour", MODEL_COMMANDS, 0},
    [OPTION_MAX_MEMORY] = {"max-memory", "BYTES", "Give the fastest plan that fits this much RAM",
                           MODEL_COMMANDS, 0},
    [OPTION_NO_WINOGRAD] = {"no-winograd", NULL, "Convolve directly: slower, with smaller weights",
                            MODEL_COMMANDS, 0},
    [OPTION_LEVEL] = {NULL, "0", "Make no optional graph rewrites", MODEL_COMMANDS, 'O'},
    [OPTION_DUMP_PASSES] = {"dump-passes", "DIR",
                            "Write the graph after each pass, as text and dot", MODEL_COMMANDS, 0},
    [OPTION_HELP] = {"help", NULL, "Print this help", EVERY_COMMAND, 'h'},
    [OPTION_VERSION] = {"version", NULL, "Print the version", EVERY_COMMAND, 0},
};

static const struct {
    const char *words, *remedy;
} unbuilt[] = {
    {"verify", "compare 'run --backend ref -O0' with the program of 'compile --main'"},
    {"--expect", "compare the files of 'run -o' yourself"},
    {"--html", "use --json or --dot"},
    {"--place", "choose one back end with --backend"},
    {"--backend opencl", "use --backend cpu"},
    {"--backend auto", "use --backend cpu"},
    {"--target acl-neon", "use --target portable"},
    {"--target acl-cl", "use --target portable"},
};

const char *remedy_for_unbuilt(const char *words) {
    for (int i = 0; i < NW_COUNT_OF(unbuilt); i++)
        if (strcmp(unbuilt[i].words, words) == 0)
            return unbuilt[i].remedy;
    return NULL;
}

const char *option_spelling(nw_job *job, option_id id) {
    const option_info *option = &options[id];
    return option->name ? nw_format(job, "--%s", option->name)
                        : nw_format(job, "-%c", option->letter);
}

nw_names option_choices(nw_job *job, option_id id) {
    nw_names choices = {0};
    const char *value = options[id].value;
    if (id == OPTION_TARGET) {
        NW_PUSH(job, choices, "native");
        for (const nw_target *target = nw_targets; target->name; target++)
            NW_PUSH(job, choices, target->name);
    } else if (id == OPTION_BACKEND) {
        for (const nw_backend *const *backend = nw_backends; *backend; backend++)
            NW_PUSH(job, choices, (*backend)->name);
    } else if (value && (*value < 'A' || *value > 'Z')) { /* Capitals stand for any text. */
        for (int length; *value; value += length + (value[length] == '|')) {
            length = (int)strcspn(value, "|");
            NW_PUSH(job, choices, nw_format(job, "%.*s", length, value));
        }
    }
    return choices;
}
