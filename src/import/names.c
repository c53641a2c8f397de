#include "import/names.h"

#include <string.h>

/* Short enough that a message has room for many lists. */
enum { LIST_BYTES = 160 };

int nw_names_find(nw_names names, const char *name) {
    for (int i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return i;
    return -1;
}

/* A very long name loses its middle, lest it leave no room for the cause and the remedy. */
const char *nw_quote(nw_job *job, const char *name) {
    enum { END_BYTES = 200 };
    const char *text = nw_printable(job, name);
    size_t size = strlen(text), head = END_BYTES, tail = size - END_BYTES;
    if (size <= 3 * (size_t)END_BYTES)
        return nw_format(job, "'%s'", text);
    while (nw_utf8_length(text + head) == 0)
        head++;
    while (nw_utf8_length(text + tail) == 0)
        tail++;
    return nw_format(job, "'%.*s...%s'", (int)head, text, text + tail);
}

const char *nw_quote_all(nw_job *job, nw_names names) {
    nw_text text = nw_text_new(job);
    int shown = 0;
    for (; shown < names.count && text.size < LIST_BYTES; shown++)
        nw_text_print(&text, "%s%s", shown > 0 ? ", " : "", nw_quote(job, names.items[shown]));
    if (shown < names.count)
        nw_text_print(&text, " and %d more", names.count - shown);
    return names.count > 0 ? text.chars : "none";
}
