#include "driver/request.h"

#include "base/os.h"
#include "base/suggest.h"

#include <string.h>

nw_request nw_request_new(nw_job *job) {
    return (nw_request){.job = job, .out = nw_text_new(job), .files = nw_files_new(job)};
}

bool nw_has_option(const nw_request *asked, nw_option id) { return asked->values[id].count > 0; }

const char *nw_value_of(const nw_request *asked, nw_option id) {
    const nw_names *values = &asked->values[id];
    if (values->count > 0)
        return values->items[values->count - 1];
    nw_names choices = nw_option_choices(asked->job, id);
    return choices.count > 0 ? choices.items[0] : NULL;
}

bool nw_value_is(const nw_request *asked, nw_option id, const char *choice) {
    return strcmp(nw_value_of(asked, id), choice) == 0;
}

void nw_reject_value(nw_request *asked, nw_option id, const char *value, const char *wanted) {
    NW_MISUSE(asked->job, "%s takes %s, not '%s'%s", nw_option_spelling(asked->job, id), wanted,
              nw_printable(asked->job, value),
              nw_suggestion(asked->job, value, nw_option_choices(asked->job, id)));
}

void nw_write_text_file(nw_request *asked, const char *path, const nw_text *text) {
    const char *target = nw_os_real_path(asked->job, path);
    const char *model = nw_os_real_path(asked->job, asked->model);
    if (target && model && strcmp(target, model) == 0)
        NW_MISUSE(asked->job, "'%s' is the model itself; name another file to write",
                  nw_printable(asked->job, path));
    nw_files_begin(asked->files, path);
    nw_files_write(asked->files, text->chars, text->size);
}

static void check_value(nw_request *asked, nw_option id, const char *value) {
    nw_job *job = asked->job;
    nw_names choices = nw_option_choices(job, id);
    nw_text wanted = nw_text_new(job);
    for (int i = 0; i < choices.count; i++) {
        if (strcmp(choices.items[i], value) == 0)
            return;
        const char *separator = i + 1 < choices.count ? ", " : " or ";
        nw_text_print(&wanted, "%s%s", i ? separator : "", choices.items[i]);
    }
    if (choices.count > 0)
        nw_reject_value(asked, id, value, wanted.chars);
    if (!*value)
        nw_reject_value(asked, id, value, nw_options[id].value);
}

void nw_give_option(nw_request *asked, nw_option id, const char *value) {
    if (nw_options[id].value)
        check_value(asked, id, value);
    NW_PUSH(asked->job, asked->values[id], value);
}

static nw_option option_named(nw_job *job, const char *name, int taker) {
    nw_names taken = {0};
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++) {
        /* Those that even a list takes are about the command itself. */
        bool is_taken = nw_options[id].takers & taker && !(nw_options[id].takers & NW_FOR_LISTS);
        if (is_taken)
            NW_PUSH(job, taken, nw_option_name(job, id));
        if (strcmp(nw_option_name(job, id), name) != 0)
            continue;
        if (!is_taken)
            NW_MISUSE(job, "'%s' is not an option of this function", name);
        return id;
    }
    NW_MISUSE(job, "there is no option '%s'%s", nw_printable(job, name),
              *name == '-' ? "; leave out the dashes, as in 'threads=2'"
                           : nw_suggestion(job, name, taken));
}

void nw_give_options(nw_request *asked, const char *const *words, int taker) {
    nw_job *job = asked->job;
    for (; words && *words; words++) {
        char *name = nw_format(job, "%s", *words), *value = strchr(name, '=');
        if (value)
            *value++ = '\0';
        nw_option id = option_named(job, name, taker);
        if (value && !nw_options[id].value)
            NW_MISUSE(job, "'%s' takes no value", name);
        if (!value && nw_options[id].value)
            NW_MISUSE(job, "'%s' needs a value: %s=%s", name, name, nw_options[id].value);
        nw_give_option(asked, id, value);
    }
}
