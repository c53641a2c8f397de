/* Generates a program's code, builds it with the user's tools, and runs it. */
#ifndef NW_CLI_VERIFY_TRIAL_H
#define NW_CLI_VERIFY_TRIAL_H

#include "harness.h"

/* Reads the tools from the environment and --runner. Fails if none could run the target. */
void choose_tools(verification *self);

/* Returns the outputs. With `by_step`, the hook is on, and that gets what each step wrote. */
tensors run_trial(const verification *self, const nw_program *program, turns **by_step);

/* Adds FOLDER/STEM_0.npy and so on to the files, and returns their paths. */
nw_names write_tensors(nw_job *job, nw_files *files, const char *folder, const char *stem,
                       tensors all);

#endif
