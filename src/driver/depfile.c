#include "driver/depfile.h"

#include <ctype.h>
#include <string.h>

static const char *escaped(nw_job *job, const char *path) {
    nw_text text = nw_text_new(job);
    for (const char *at = path; *at; at++) {
        /* The three programs share no way to write these. */
        if (iscntrl((unsigned char)*at) || strchr("\\;|", *at)) {
            job->file = job->node = NULL;
            nw_fail(job, "--depfile cannot spell the path '%s'; rename it",
                    nw_printable(job, path));
        }
        nw_text_print(&text, "%s%c", *at == '$' ? "$" : strchr(" #:", *at) ? "\\" : "", *at);
    }
    return text.chars;
}

void nw_write_depfile(nw_request *asked, const char *product, nw_file_log sources) {
    nw_job *job = asked->job;
    nw_text rule = nw_text_new(job);
    nw_text_print(&rule, "%s:", escaped(job, product));
    NW_FOR_EACH (source, sources)
        nw_text_print(&rule, " \\\n  %s", escaped(job, source->path));
    nw_text_print(&rule, "\n");
    /* With a rule of its own, a file that is gone is a reason to compile, and not an error. */
    NW_FOR_EACH (source, sources)
        nw_text_print(&rule, "%s:\n", escaped(job, source->path));
    nw_write_text_file(asked, nw_value_of(asked, NW_OPTION_DEPFILE), &rule);
}
