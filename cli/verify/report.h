/* The findings, for people and for scripts. */
#ifndef NW_CLI_VERIFY_REPORT_H
#define NW_CLI_VERIFY_REPORT_H

#include "verification.h"

void report_text(nw_text *out, const verification *self, const findings *found);
void report_json(nw_text *out, const verification *self, const findings *found);

#endif
