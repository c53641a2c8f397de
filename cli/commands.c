#include "commands.h"

const command_info commands[] = {
    {"compile", "MODEL", NULL, "Write a model as dependency-free C, or as C++ for ACL",
     compile_command, NW_FOR_COMPILE},
    {"run", "MODEL", "INPUT...", "Run a model on input files", run_command, NW_FOR_RUN},
    {"bench", "MODEL", "[INPUT...]", "Time a model, whole or step by step", bench_command,
     NW_FOR_BENCH},
    {"inspect", "MODEL", NULL, "Show a model's inputs, outputs, steps and memory", inspect_command,
     NW_FOR_INSPECT},
    {"verify", "MODEL", "[INPUT...]", "Build the generated code, and check its results",
     verify_command, NW_FOR_VERIFY},
    {"operators", "[FORMAT]", NULL, "List the operators that nnweld reads", operators_command,
     NW_FOR_LISTS},
    {"devices", NULL, NULL, "List the OpenCL devices", devices_command, NW_FOR_LISTS},
    {"man", NULL, NULL, "Print the man page", man_command, NW_FOR_LISTS},
    {"completion", "bash|zsh|fish", NULL, "Print a shell's completion script", completion_command,
     NW_FOR_LISTS},
    {0},
};

bool takes_model(const command_info *command) { return command->taker != NW_FOR_LISTS; }
