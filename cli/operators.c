/* nnweld operators: what each importer reads. */
#include "base/suggest.h"
#include "commands.h"
#include "emit/report/columns.h"
#include "import/catalog.h"
#include "import/names.h"

#include <ctype.h>

static bool same_letters(const char *a, const char *b) {
    for (; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); a++)
        b++;
    return *a == *b;
}

void operators_command(nw_request *asked) {
    nw_job *job = asked->job;
    nw_names formats = nw_format_names(job);
    for (int i = 0; i < formats.count; i++) {
        if (asked->model && !same_letters(asked->model, formats.items[i]))
            continue;
        nw_catalog catalog = nw_catalog_of(job, i);
        nw_columns table = {.job = job, .alignments = "ll"};
        NW_FOR_EACH (entry, catalog)
            NW_ROW(&table, entry->name, entry->note);
        nw_text_print(&asked->out, "%s%s:\n", asked->out.size > 0 ? "\n" : "", formats.items[i]);
        nw_columns_print(&asked->out, &table);
    }
    if (asked->out.size == 0)
        NW_MISUSE(asked->job, "there is no format %s%s; name one of %s",
                  nw_quote(job, asked->model), nw_suggestion(job, asked->model, formats),
                  nw_quote_all(job, formats));
}
