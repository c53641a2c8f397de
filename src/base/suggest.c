#include "base/suggest.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 127, LETTERS_PER_SLIP = 3, MOST_SLIPS = 3 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static bool alike(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t count_slips(const char *a, size_t a_size, const char *b, size_t b_size) {
    unsigned char rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++)
        for (size_t k = 0; k <= b_size; k++) {
            unsigned char *row = rows[i % 3], *above = rows[(i + 2) % 3];
            size_t slips = i + k;
            if (i > 0 && k > 0)
                slips = least(least(above[k], row[k - 1]) + 1,
                              above[k - 1] + (size_t)!alike(a[i - 1], b[k - 1]));
            if (i > 1 && k > 1 && alike(a[i - 1], b[k - 2]) && alike(a[i - 2], b[k - 1]))
                slips = least(slips, rows[(i + 1) % 3][k - 2] + (size_t)1);
            row[k] = (unsigned char)slips;
        }
    return rows[a_size % 3][b_size];
}

const char *nw_suggestion(nw_job *job, const char *typed, nw_names names) {
    size_t size = strlen(typed), letters = size - strspn(typed, "-");
    size_t allowed = least((letters + 1) / LETTERS_PER_SLIP, MOST_SLIPS), best = (size_t)-1;
    const char *nearest = NULL;
    NW_FOR_EACH (name, names) {
        size_t name_size = strlen(*name), distance = (size_t)-1;
        if (size <= LONGEST_COMPARED && name_size <= LONGEST_COMPARED &&
            size <= name_size + allowed && name_size <= size + allowed)
            distance = count_slips(typed, size, *name, name_size);
        if (distance > allowed) /* A part of a name counts too, after any slip. */
            distance = allowed > 0 && strstr(*name, typed) ? name_size : (size_t)-1;
        if (distance < best) {
            best = distance;
            nearest = *name;
        }
    }
    return nearest ? nw_format(job, " (did you mean '%s'?)", nw_printable(job, nearest)) : "";
}
