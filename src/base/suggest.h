/* What a mistyped name may have meant. */
#ifndef NW_BASE_SUGGEST_H
#define NW_BASE_SUGGEST_H

#include "base/list.h"

/* " (did you mean 'x'?)" with the nearest of the names, or "" if none is near. */
const char *nw_suggestion(nw_job *job, const char *typed, nw_names names);

#endif
