/* An input of the models' fuzzer: files, with the model first, and the library's option words.
 * It is a protobuf message, which tests/support/seeds.py writes and unpacks. */
#ifndef NW_TESTS_FUZZ_BUNDLE_H
#define NW_TESTS_FUZZ_BUNDLE_H

#include "base/list.h"
#include "base/os.h"
#include "base/text.h"

typedef struct {
    const char *name;
    nw_bytes content;
} bundled_file;

typedef struct {
    NW_LIST(bundled_file) files;
    nw_names options;
} bundle;

/* Each file gets memory of its own, so that reading past it is seen. Fails without a file. */
bundle read_bundle(nw_job *job, nw_bytes bytes);

void write_bundle(nw_text *out, const bundle *all);

/* Appends a protobuf field of bytes. */
void put_bytes(nw_text *out, int number, const void *bytes, size_t size);

#endif
