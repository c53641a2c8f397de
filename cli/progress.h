/* One line on a terminal that names the stage of long work. Where standard error is no terminal,
 * these write nothing. */
#ifndef NW_CLI_PROGRESS_H
#define NW_CLI_PROGRESS_H

/* The stage is a short literal, or NULL for none. The line appears only once the command has run
 * for a moment. */
void progress_show(const char *stage);

/* Erases the line until the next stage, as all other output needs. Returns the stage that was. */
const char *progress_hide(void);

#endif
