/* Changes a bundle so that it mostly stays readable, which changing any byte would not: protobuf
 * field by field, text word by word, and FlatBuffers in place. It needs no schema, since it takes
 * new fields and words from the same place in earlier inputs. */
#include "bundle.h"
#include "trial.h"

#include "base/table.h"
#include "format/flatbuffer.h"
#include "format/protobuf.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static uint64_t dice;

static size_t below(size_t bound) {
    dice = nw_hash(dice, "", 0);
    return bound > 0 ? dice % bound : 0;
}

static bool one_in(size_t chances) { return below(chances) == 0; }

#define ANY_OF(array) (array)[below(NW_COUNT_OF(array))]

static int64_t other_integer(int64_t old) {
    static const int64_t large[] = {
        255,     5000,    300000,     50000000,  256,       65535,     65536,     46341,
        1 << 24, 1 << 30, 1999999999, INT32_MAX, 1LL << 31, 1LL << 32, 1LL << 62, INT64_MAX};
    if (one_in(4))
        return (int64_t)((uint64_t)old + below(5) - 2);
    if (one_in(2))
        return (int64_t)below(one_in(4) ? 200 : 12) - 3;
    return one_in(4) ? -ANY_OF(large) - (int64_t)below(2) : ANY_OF(large);
}

static float other_real(void) {
    static const float reals[] = {0, 1e-45F, 1e-30F, 1e-5F, 0.5F,     1,
                                  3, 1e5F,   3e9F,   3e38F, INFINITY, NAN};
    return one_in(4) ? -ANY_OF(reals) : ANY_OF(reals);
}

/* Prefers a small number, which is likelier than a weight to be a size, an index or an option. */
static void change_in_place(uint8_t *bytes, size_t size) {
    size_t width = ANY_OF(((size_t[]){1, 4, 4, 4, 8})), at = 0;
    if (size < width)
        return;
    int64_t number = INT64_MAX;
    for (size_t tries = 1 + below(6); tries > 0 && (number < -8 || number > 200); tries--) {
        at = below(size / width) * width;
        number = nw_fb_signed((nw_bytes){bytes + at, width});
    }
    float real = other_real();
    bool is_real = width == sizeof real && one_in(number < -8 || number > 200 ? 2 : 8);
    number = other_integer(number);
    memcpy(bytes + at, is_real ? (void *)&real : &number, width);
}

static void change_bytes(nw_text *out, nw_bytes old, bool mostly_in_place) {
    enum { GROWTH = 32 };
    uint8_t *bytes = memcpy(nw_allocate(out->job, old.size + GROWTH, 1), old.data, old.size);
    size_t size = old.size;
    if (mostly_in_place && !one_in(8))
        change_in_place(bytes, size);
    else
        size = LLVMFuzzerMutate(bytes, size, size + GROWTH);
    nw_text_append(out, bytes, size);
}

/* Remembers a piece that was seen in a place, and gives one that has been seen there. */
static nw_bytes trade(uint64_t place, nw_bytes seen) {
    enum { PLACES = 509, PIECES = 32, MOST_BYTES = 255 };
    static struct { uint8_t size, bytes[MOST_BYTES]; } pieces[PLACES][PIECES];
    size_t kept = below(PIECES), given = below(PIECES);
    place %= PLACES;
    if (seen.size > 0 && seen.size <= MOST_BYTES) {
        pieces[place][kept].size = (uint8_t)seen.size;
        memcpy(pieces[place][kept].bytes, seen.data, seen.size);
    }
    return (nw_bytes){pieces[place][given].bytes, pieces[place][given].size};
}

static void append(nw_text *out, const uint8_t *start, const uint8_t *end) {
    nw_text_append(out, start, (size_t)(end - start));
}

/* Zero for what is no message. */
static size_t count_fields(nw_bytes bytes) {
    nw_pb_message message = {.rest = bytes};
    nw_pb_field field;
    nw_pb_status status;
    size_t count = 0;
    while ((status = nw_pb_probe(&message, &field)) == NW_PB_FIELD)
        count++;
    return status == NW_PB_END ? count : 0;
}

static void change_message(nw_text *out, nw_bytes old, uint64_t place);

static void change_value(nw_text *out, const nw_pb_field *field, nw_bytes whole, uint64_t place) {
    nw_bytes value = field->content.rest;
    if (field->wire == NW_PB_VARINT) {
        nw_pb_put_integer(out, field->number, other_integer((int64_t)field->bits));
    } else if (field->wire != NW_PB_BYTES) {
        nw_text_append(out, whole.data, whole.size);
        change_in_place((uint8_t *)out->chars + out->size - value.size, value.size);
    } else {
        nw_text changed = nw_text_new(out->job);
        change_message(&changed, value, place);
        put_bytes(out, field->number, changed.chars, changed.size);
    }
}

/* A message's place is a hash of the numbers of the fields that lead to it. */
static void change_message(nw_text *out, nw_bytes old, uint64_t place) {
    size_t count = count_fields(old);
    if (count == 0 || one_in(64)) {
        change_bytes(out, old, true);
        return;
    }
    nw_pb_field field = {0};
    nw_bytes whole = {0};
    /* The largest field, a graph as a rule, gets most of the changes. */
    for (int tries = 0; tries < 4 && 4 * whole.size < old.size / count; tries++) {
        nw_pb_message message = {.rest = old};
        for (size_t left = 1 + below(count); left > 0; left--) {
            whole.data = message.rest.data;
            nw_pb_probe(&message, &field);
        }
        whole.size = (size_t)(message.rest.data - whole.data);
    }
    uint64_t inner = nw_hash(place, &field.number, sizeof field.number);
    nw_bytes sibling = trade(place, whole), namesake = trade(~inner, whole);
    bool is_name = field.wire == NW_PB_BYTES && count_fields(field.content.rest) == 0 &&
                   field.content.rest.size > 0 && isalpha(field.content.rest.data[0]);
    append(out, old.data, whole.data);
    switch (below(is_name ? 5 : 20)) {
    case 0: break;
    case 1:
        nw_text_append(out, whole.data, whole.size);
        nw_text_append(out, sibling.data, sibling.size);
        break;
    case 2:
    case 3: nw_text_append(out, namesake.data, namesake.size); break;
    default: change_value(out, &field, whole, inner);
    }
    append(out, whole.data + whole.size, old.data + old.size);
}

static const uint8_t *next_word(const uint8_t *at, const uint8_t *end) {
    while (at < end && !isspace(*at))
        at++;
    return at + (at < end);
}

/* A word's place is the word before it, and a pair's its own. */
static void change_text(nw_text *out, nw_bytes old) {
    const uint8_t *end = old.data + old.size;
    const uint8_t *name = next_word(old.data + below(old.size), end);
    for (int tries = 0; tries < 3 && name < end && !isalpha(*name); tries++)
        name = next_word(name, end);
    const uint8_t *value = next_word(name, end), *rest = next_word(value, end);
    nw_bytes pair = trade(0, (nw_bytes){name, (size_t)(rest - name)});
    nw_bytes word =
        trade(nw_hash(0, name, (size_t)(value - name)), (nw_bytes){value, (size_t)(rest - value)});
    bool is_number = value < end && (isdigit(*value) || *value == '-');
    size_t way = below(is_number ? 8 : 3);
    append(out, old.data, way == 0 ? name : way == 1 ? rest : value);
    if (way == 1 || way == 2)
        nw_text_append(out, (way == 1 ? pair : word).data, (way == 1 ? pair : word).size);
    else if (way == 3)
        nw_text_print(out, "%g ", other_real());
    else if (way > 3)
        nw_text_print(out, "%lld ", (long long)other_integer(*value - '0'));
    append(out, rest, end);
}

static void change_file(nw_job *job, const bundle *all) {
    bundled_file *file = &all->files.items[one_in(3) ? below((size_t)all->files.count) : 0];
    nw_text out = nw_text_new(job);
    nw_bytes old = file->content;
    bool is_text = strstr(file->name, "txt") || strstr(file->name, "MANIFEST");
    if (is_text && !one_in(4))
        change_text(&out, old);
    else if (is_text)
        change_bytes(&out, old, false);
    else
        change_message(&out, old, 1);
    file->content = (nw_bytes){(const uint8_t *)out.chars, out.size};
}

/* No word here or in a seed is changed, so no path leads out of the bundle. */
static void change_options(nw_job *job, nw_names *options) {
    static const char *const words[] = {"target=portable",   "target=x86-64",
                                        "target=aarch64",    "target=cortex-m4",
                                        "target=cortex-m55", "target=wasm",
                                        "target=acl-neon",   "target=acl-cl",
                                        "backend=ref",       "backend=opencl",
                                        "optimize=memory",   "max-memory=4096",
                                        "threads=3",         "O=0"};
    if (options->count > 0 && one_in(3))
        options->count--;
    else
        NW_PUSH(job, *options, ANY_OF(words));
}

/* They pin the shapes of the inputs, so with them no other shape gets far. */
static void drop_feeds(nw_job *job, bundle *all) {
    bundle kept = {0};
    NW_PUSH(job, kept.files, all->files.items[0]);
    NW_FOR_EACH (word, all->options)
        if (strncmp(*word, "input=", strlen("input=")) != 0)
            NW_PUSH(job, kept.options, *word);
    NW_FOR_EACH (file, all->files)
        if (file > all->files.items && !strstr(file->name, "input_"))
            NW_PUSH(job, kept.files, *file);
    *all = kept;
}

typedef struct {
    uint8_t *data;
    size_t size, most_size;
} input;

static void change_input(nw_job *job, void *argument) {
    input *given = argument;
    bundle all = read_bundle(job, (nw_bytes){given->data, given->size});
    if (one_in(3))
        drop_feeds(job, &all);
    if (one_in(10))
        change_options(job, &all.options);
    else
        change_file(job, &all);
    nw_text out = nw_text_new(job);
    write_bundle(&out, &all);
    if (out.size <= given->most_size)
        memcpy(given->data, out.chars, given->size = out.size);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned seed) {
    input given = {.size = size, .most_size = most_size};
    given.data = data;
    nw_job job = {0};
    dice = seed;
    nw_job_try(&job, change_input, &given);
    nw_job_release(&job);
    return given.size;
}
