#include "bundle.h"

#include "format/protobuf.h"

#include <string.h>

enum { OPTION = 1, NAME, CONTENT };

bundle read_bundle(nw_job *job, nw_bytes bytes) {
    bundle all = {0};
    const char *name = "";
    nw_pb_message message = {job, bytes, 0};
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number == OPTION) {
            NW_PUSH(job, all.options, nw_pb_string(&field));
        } else if (field.number == NAME) {
            name = nw_pb_string(&field);
        } else {
            nw_bytes content = nw_pb_bytes(&field);
            content.data = nw_duplicate(job, content.data, content.size);
            NW_PUSH(job, all.files, (bundled_file){name, content});
        }
    }
    if (all.files.count == 0)
        nw_fail(job, "the bundle has no model");
    return all;
}

void put_bytes(nw_text *out, int number, const void *bytes, size_t size) {
    nw_pb_put_length(out, number, size);
    nw_text_append(out, bytes, size);
}

void write_bundle(nw_text *out, const bundle *all) {
    NW_FOR_EACH (word, all->options)
        put_bytes(out, OPTION, *word, strlen(*word));
    NW_FOR_EACH (file, all->files) {
        put_bytes(out, NAME, file->name, strlen(file->name));
        put_bytes(out, CONTENT, file->content.data, file->content.size);
    }
}
