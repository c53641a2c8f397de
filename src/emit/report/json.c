#include "emit/report/json.h"

#include <inttypes.h>
#include <string.h>

static bool looks_escaped(const char *string) {
    return strncmp(string, "\\x", 2) == 0 && strspn(string + 2, "0123456789abcdef") >= 2;
}

static void print_string(nw_text *text, const char *string, bool is_name) {
    nw_text_print(text, "\"");
    while (*string) {
        int length = nw_utf8_length(string), control = nw_control_code(string);
        if (length == 0 || (is_name && looks_escaped(string)))
            nw_text_print(text, "\\\\x%02x", (unsigned char)*string);
        else if (control)
            nw_text_print(text, "\\u%04x", (unsigned)control);
        else if (*string == '"' || *string == '\\')
            nw_text_print(text, "\\%c", *string);
        else
            nw_text_append(text, string, (size_t)length);
        string += nw_max(length, 1);
    }
    nw_text_print(text, "\"");
}

void nw_json_text(nw_text *text, const char *string) { print_string(text, string, false); }

void nw_json_name(nw_text *text, const char *name) { print_string(text, name, true); }

void nw_json_names(nw_text *text, nw_names names) {
    nw_text_print(text, "[");
    for (int i = 0; i < names.count; i++) {
        nw_text_print(text, "%s", i ? ", " : "");
        nw_json_name(text, names.items[i]);
    }
    nw_text_print(text, "]");
}

void nw_json_shape(nw_text *text, const nw_shape *shape) {
    nw_text_print(text, "[");
    for (int i = 0; i < shape->rank; i++)
        nw_text_print(text, "%s%d", i ? ", " : "", shape->dims[i]);
    nw_text_print(text, "]");
}

void nw_json_item(nw_text *text, int index) { nw_text_print(text, "%s\n    {", index ? "," : ""); }

void nw_json_step(nw_text *text, const nw_step *step) {
    nw_text_print(text, "\"kernel\": \"%s\", \"backend\": \"%s\", \"nodes\": ", nw_step_name(step),
                  step->backend->name);
    nw_json_names(text, step->nodes);
    nw_text_print(text, ", \"macs\": %" PRId64 ", \"parts\": %d", step->macs, step->group.parts);
    if (step->group.band > 0)
        nw_text_print(text, ", \"stream\": %d", step->group.first);
}
