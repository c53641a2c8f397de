#include "emit/report/json.h"

#include <inttypes.h>

void nw_json_string(nw_text *text, const char *string) {
    nw_text_print(text, "\"");
    while (*string) {
        int length = nw_utf8_length(string), control = nw_control_code(string);
        if (length == 0)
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

void nw_json_shape(nw_text *text, const nw_shape *shape) {
    nw_text_print(text, "[");
    for (int i = 0; i < shape->rank; i++)
        nw_text_print(text, "%s%d", i ? ", " : "", shape->dims[i]);
    nw_text_print(text, "]");
}

void nw_json_item(nw_text *text, int index) { nw_text_print(text, "%s\n    {", index ? "," : ""); }

void nw_json_step(nw_text *text, const nw_step *step) {
    nw_text_print(text, "\"kernel\": \"%s\", \"backend\": \"%s\", \"nodes\": [", nw_step_name(step),
                  step->backend->name);
    for (int i = 0; i < step->nodes.count; i++) {
        nw_text_print(text, "%s", i ? ", " : "");
        nw_json_string(text, step->nodes.items[i]);
    }
    nw_text_print(text, "], \"macs\": %" PRId64 ", \"parts\": %d", step->macs, step->group.parts);
    if (step->group.band > 0)
        nw_text_print(text, ", \"stream\": %d", step->group.first);
}
