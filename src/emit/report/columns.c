#include "emit/report/columns.h"

#include "emit/report/words.h"
#include "kernel/contract.h"

#include <string.h>

enum { GAP = 2 };

void nw_columns_add(nw_columns *columns, const char *const *row) {
    for (int i = 0; columns->alignments[i]; i++)
        NW_PUSH(columns->job, columns->cells, row[i]);
}

static void print_row(nw_text *text, const char *const *row, const char *alignments,
                      const int *widths) {
    int spaces = 0; /* Owed to the next cell that holds text. */
    for (int i = 0; alignments[i]; i++) {
        int slack = widths[i] - nw_character_count(row[i]);
        int before = alignments[i] == 'r' ? slack : 0;
        spaces += GAP + before;
        if (*row[i]) {
            nw_text_print(text, "%*s%s", spaces, "", row[i]);
            spaces = 0;
        }
        spaces += slack - before;
    }
    nw_text_print(text, "\n");
}

void nw_columns_print(nw_text *text, const nw_columns *columns) {
    int count = (int)strlen(columns->alignments);
    int *widths = NW_NEW_ARRAY(text->job, int, count);
    for (int i = 0; i < columns->cells.count; i++)
        widths[i % count] = nw_max(widths[i % count], nw_character_count(columns->cells.items[i]));
    for (int i = 0; i < columns->cells.count; i += count)
        print_row(text, &columns->cells.items[i], columns->alignments, widths);
}
