/* The commands. Each adds to the request's text and files, or fails. */
#ifndef NW_CLI_COMMANDS_H
#define NW_CLI_COMMANDS_H

#include "driver/request.h"

typedef struct {
    const char *name;
    /* How its first operand and its later ones are written, or NULL where it takes none. What is
     * in brackets may be left out. */
    const char *subject, *inputs;
    const char *help;
    void (*perform)(nw_request *asked);
    int taker; /* Which options it takes. */
} command_info;

/* It ends with an entry that has no name. */
extern const command_info commands[];

bool takes_model(const command_info *command);

void compile_command(nw_request *asked);
void run_command(nw_request *asked);
void bench_command(nw_request *asked);
void inspect_command(nw_request *asked);
void verify_command(nw_request *asked);
void operators_command(nw_request *asked);
void devices_command(nw_request *asked);
void man_command(nw_request *asked);
void completion_command(nw_request *asked);

#endif
