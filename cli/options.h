/* The commands and options, as data. Parsing and --help both read these tables. */
#ifndef NW_CLI_OPTIONS_H
#define NW_CLI_OPTIONS_H

#include "base/list.h"

typedef struct request request;

typedef enum { COMPILE, RUN, BENCH, INSPECT, OPERATORS, COMMAND_COUNT } command_id;

enum {
    EVERY_COMMAND = (1 << COMMAND_COUNT) - 1,
    MODEL_COMMANDS = EVERY_COMMAND & ~(1 << OPERATORS)
};

typedef struct {
    const char *name;
    const char *subject; /* How its first operand is written. In brackets, it may be left out. */
    const char *inputs;  /* How its later operands are written. NULL if it takes none. */
    const char *help;
    void (*perform)(request *asked);
} command_info;

extern const command_info commands[COMMAND_COUNT];

/* In the order of --help. */
typedef enum {
    OPTION_FOLDER,
    OPTION_NAME,
    OPTION_WEIGHTS,
    OPTION_MAIN,
    OPTION_FORMAT,
    OPTION_SECONDS,
    OPTION_PROFILE,
    OPTION_JSON,
    OPTION_DOT,
    OPTION_TARGET,
    OPTION_BACKEND,
    OPTION_SHAPE,
    OPTION_DIM,
    OPTION_CONST,
    OPTION_OUTPUT,
    OPTION_STATE,
    OPTION_PARAMS,
    OPTION_THREADS,
    OPTION_OPTIMIZE,
    OPTION_MAX_MEMORY,
    OPTION_NO_WINOGRAD,
    OPTION_LEVEL,
    OPTION_DUMP_PASSES,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} option_id;

typedef struct {
    const char *name;  /* After "--". May be NULL. */
    const char *value; /* What it takes, with '|' between choices. NULL for a flag. */
    const char *help;
    int commands; /* Bit c: command c takes it. */
    char letter;  /* After "-". May be zero. */
} option_info;

extern const option_info options[OPTION_COUNT];

/* "--shape", or "-o" if it has no long name. */
const char *option_spelling(nw_job *job, option_id id);

/* The values that it takes, the default first. None if it takes any text. */
nw_names option_choices(nw_job *job, option_id id);

/* For a command, an option, or an option and its value, that nnweld plans but lacks: what to do in
 * the meantime. NULL for other words. */
const char *remedy_for_unbuilt(const char *words);

#endif
