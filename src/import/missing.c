#include "import/missing.h"

#include "import/names.h"

#include <string.h>

void nw_note_missing(nw_job *job, nw_missing *missing, const char *name, const char *node) {
    void **slot = nw_table_slot(job, &missing->users, name, strlen(name));
    if (!*slot) {
        *slot = NW_NEW(job, nw_names);
        NW_PUSH(job, missing->operators, name);
    }
    NW_PUSH(job, *(nw_names *)*slot, node);
}

void nw_refuse_missing(nw_job *job, const nw_missing *missing) {
    nw_text list = nw_text_new(job);
    NW_FOR_EACH (name, missing->operators) {
        const nw_names *nodes = nw_table_get(&missing->users, *name, strlen(*name));
        nw_text_print(&list, "\n  %s, in %s", nw_printable(job, *name), nw_quote_all(job, *nodes));
    }
    if (list.size > 0)
        nw_fail(job,
                "these operators are not supported; export the model without them, or stop before "
                "them with --output:%s",
                list.chars);
}
