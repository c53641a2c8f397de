#include "emit/report/words.h"

#include "base/text.h"

#include <inttypes.h>

enum { NAMES_SHOWN = 3, CHARACTERS_SHOWN = 60 };

const char *nw_count_text(nw_job *job, uint64_t count) {
    if (count < 1000)
        return nw_format(job, "%" PRIu64, count);
    return nw_format(job, "%s,%03" PRIu64, nw_count_text(job, count / 1000), count % 1000);
}

int nw_character_count(const char *text) {
    int count = 0;
    for (; *text; text++)
        count += ((unsigned char)*text & 0xc0) != 0x80;
    return count;
}

const char *nw_short_name(nw_job *job, const char *name) {
    const char *text = nw_printable(job, name);
    int excess = nw_character_count(text) - CHARACTERS_SHOWN;
    if (excess <= 0)
        return text;
    for (int i = 0; i < excess; i++)
        text += nw_utf8_length(text);
    return nw_format(job, "...%s", text);
}

const char *nw_names_text(nw_job *job, nw_names names) {
    nw_text text = nw_text_new(job);
    for (int i = 0; i < names.count && i < NAMES_SHOWN; i++)
        nw_text_print(&text, "%s%s", i > 0 ? ", " : "", nw_short_name(job, names.items[i]));
    if (names.count > NAMES_SHOWN)
        nw_text_print(&text, " and %d more", names.count - NAMES_SHOWN);
    return text.chars;
}
