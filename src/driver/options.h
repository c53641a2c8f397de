/* The options, as data. The library, the command and its --help all read this one table. */
#ifndef NW_DRIVER_OPTIONS_H
#define NW_DRIVER_OPTIONS_H

#include "base/list.h"

/* Who takes an option: a command, and the library's function of the same name. */
enum {
    NW_FOR_COMPILE = 1 << 0,
    NW_FOR_RUN = 1 << 1,
    NW_FOR_BENCH = 1 << 2,
    NW_FOR_INSPECT = 1 << 3,
    NW_FOR_LISTS = 1 << 4, /* The commands that take no model. */
    NW_FOR_LOAD = 1 << 5,
    NW_FOR_RESHAPE = 1 << 6,
    NW_FOR_VERIFY = 1 << 7,
    NW_FOR_CODE = NW_FOR_COMPILE | NW_FOR_VERIFY,
    NW_FOR_MODEL_COMMANDS = NW_FOR_CODE | NW_FOR_RUN | NW_FOR_BENCH | NW_FOR_INSPECT,
    NW_FOR_IMAGES = NW_FOR_RUN | NW_FOR_BENCH | NW_FOR_VERIFY,
    NW_FOR_COMMANDS = NW_FOR_MODEL_COMMANDS | NW_FOR_LISTS,
    NW_FOR_MODELS = NW_FOR_MODEL_COMMANDS | NW_FOR_LOAD
};

/* In the order of --help. */
typedef enum {
    NW_OPTION_FOLDER,
    NW_OPTION_NAME,
    NW_OPTION_WEIGHTS,
    NW_OPTION_MAIN,
    NW_OPTION_DEPFILE,
    NW_OPTION_FORMAT,
    NW_OPTION_EXPECT,
    NW_OPTION_RUNNER,
    NW_OPTION_SEED,
    NW_OPTION_TOLERANCE,
    NW_OPTION_LABELS,
    NW_OPTION_MEAN, /* From here to NW_OPTION_RESIZE, they are about images. */
    NW_OPTION_STD,
    NW_OPTION_PIXELS,
    NW_OPTION_BGR,
    NW_OPTION_LAYOUT,
    NW_OPTION_RESIZE,
    NW_OPTION_SECONDS,
    NW_OPTION_PROFILE,
    NW_OPTION_TRACE,
    NW_OPTION_JSON,
    NW_OPTION_HTML,
    NW_OPTION_DOT,
    NW_OPTION_TARGET,
    NW_OPTION_BACKEND,
    NW_OPTION_PLACE,
    NW_OPTION_DEVICE,
    NW_OPTION_SHAPE,
    NW_OPTION_DIM,
    NW_OPTION_CONST,
    NW_OPTION_OUTPUT,
    NW_OPTION_STATE,
    NW_OPTION_PARAMS,
    NW_OPTION_THREADS,
    NW_OPTION_OPTIMIZE,
    NW_OPTION_MAX_MEMORY,
    NW_OPTION_NO_WINOGRAD,
    NW_OPTION_LEVEL,
    NW_OPTION_DUMP_PASSES,
    NW_OPTION_INPUT,
    NW_OPTION_PLANS,
    NW_OPTION_HELP,
    NW_OPTION_VERSION,
    NW_OPTION_COUNT
} nw_option;

typedef struct {
    const char *name;  /* After "--". May be NULL. */
    const char *value; /* What it takes, with '|' between choices. NULL for a flag. */
    const char *help;
    int takers;
    char letter; /* After "-". May be zero. */
} nw_option_info;

extern const nw_option_info nw_options[NW_OPTION_COUNT];

/* "--shape", or "-o" if it has no long name. */
const char *nw_option_spelling(nw_job *job, nw_option id);

/* The same without dashes, as the library has it. */
const char *nw_option_name(nw_job *job, nw_option id);

/* The values that it takes, the default first. None if it takes any text. */
nw_names nw_option_choices(nw_job *job, nw_option id);

#endif
