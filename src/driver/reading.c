#include "driver/reading.h"

#include "backend/backends.h"
#include "base/shelf.h"
#include "base/suggest.h"
#include "emit/report/report.h"
#include "graph/print.h"
#include "import/feed.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Moves past the digits that the text starts with. -1 if there are none, or too many for an int. */
static int read_size(const char **text) {
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end;
    long long size = strtoll(*text, &end, 10);
    *text = end;
    return size <= INT_MAX ? (int)size : -1;
}

static int parse_size(const char *text) {
    int size = read_size(&text);
    return *text ? -1 : size;
}

static bool parse_shape(const char *text, nw_shape *shape) {
    if (strcmp(text, "scalar") == 0)
        return true;
    for (; shape->rank < NW_MAX_RANK; text++) {
        int size = read_size(&text);
        shape->dims[shape->rank++] = size;
        if (size < 0 || (*text != 'x' && *text != ','))
            return size >= 0 && !*text;
    }
    return false;
}

static const char *text_before(nw_job *job, const char *text, const char *end) {
    return nw_format(job, "%.*s", (int)(end - text), text);
}

/* A name may hold '=' and a size cannot, so these two split at the last one. */

static nw_fixed_shape read_fixed_shape(nw_request *asked, const char *word) {
    const char *equals = strrchr(word, '=');
    nw_shape shape = {0};
    if (!equals || equals == word || !parse_shape(equals + 1, &shape))
        nw_reject_value(
            asked, NW_OPTION_SHAPE, word,
            nw_format(asked->job, "a name and up to %d sizes, as in image=1x3x8x8", NW_MAX_RANK));
    return (nw_fixed_shape){text_before(asked->job, word, equals), shape};
}

static nw_fixed_dim read_fixed_dim(nw_request *asked, const char *word) {
    const char *equals = strrchr(word, '=');
    int size = equals && equals != word ? parse_size(equals + 1) : -1;
    if (size < 0)
        nw_reject_value(asked, NW_OPTION_DIM, word, "a name and a size, as in batch=4");
    return (nw_fixed_dim){text_before(asked->job, word, equals), size};
}

static nw_feedback read_feedback(nw_request *asked, const char *word) {
    const char *equals = strrchr(word, '=');
    if (!equals || equals == word || !equals[1])
        nw_reject_value(asked, NW_OPTION_STATE, word, "an output and an input, as in next_h=h");
    return (nw_feedback){text_before(asked->job, word, equals), equals + 1};
}

/* Both a name and a path may hold '='. The path is the longest ending that exists. */
static nw_feed read_named_feed(nw_job *job, const char *word, nw_adapter *adapter) {
    for (const char *at = strchr(word, '='); at; at = strchr(at + 1, '='))
        if (at != word && nw_find_file(job, at + 1)) {
            nw_feed feed = nw_read_feed(job, at + 1, adapter);
            feed.input = text_before(job, word, at);
            return feed;
        }
    nw_fail(job, "'%s' names no file that exists; check the path", nw_printable(job, word));
}

static nw_feed read_feed(nw_job *job, const char *word, nw_adapter *adapter) {
    bool is_named = strchr(word, '=') && !nw_find_file(job, word);
    return (is_named ? read_named_feed : nw_read_feed)(job, word, adapter);
}

static nw_import_options read_import_options(nw_request *asked) {
    nw_job *job = asked->job;
    nw_import_options import = {.path = asked->model,
                                .params_path = nw_value_of(asked, NW_OPTION_PARAMS),
                                .outputs = asked->values[NW_OPTION_OUTPUT],
                                .operators = asked->operators};
    NW_FOR_EACH (word, asked->values[NW_OPTION_SHAPE])
        NW_PUSH(job, import.shapes, read_fixed_shape(asked, *word));
    NW_FOR_EACH (word, asked->values[NW_OPTION_DIM])
        NW_PUSH(job, import.dims, read_fixed_dim(asked, *word));
    NW_FOR_EACH (word, asked->values[NW_OPTION_STATE])
        NW_PUSH(job, import.states, read_feedback(asked, *word));
    NW_FOR_EACH (word, asked->values[NW_OPTION_CONST]) {
        if (!strchr(*word + 1, '='))
            nw_reject_value(asked, NW_OPTION_CONST, *word,
                            "a name and a file, as in rate=rate.npy");
        NW_PUSH(job, import.constants, read_named_feed(job, *word, NULL));
    }
    NW_FOR_EACH (word, asked->values[NW_OPTION_INPUT])
        NW_PUSH(job, import.feeds, read_feed(job, *word, asked->adapter));
    return import;
}

static size_t read_most_bytes(nw_request *asked) {
    const char *word = nw_value_of(asked, NW_OPTION_MAX_MEMORY);
    if (!word)
        return 0;
    char *end;
    long long bytes = strtoll(word, &end, 10);
    if (!isdigit((unsigned char)*word) || *end || bytes < 1 || bytes >= PTRDIFF_MAX)
        nw_reject_value(asked, NW_OPTION_MAX_MEMORY, word, "a count of bytes, as in 65536");
    return (size_t)bytes;
}

int nw_read_most_plans(nw_request *asked) {
    const char *word = nw_value_of(asked, NW_OPTION_PLANS);
    int count = parse_size(word ? word : "8");
    if (count < 1)
        nw_reject_value(asked, NW_OPTION_PLANS, word, "a count of 1 or more");
    return count;
}

static nw_names backend_names(nw_job *job) {
    nw_names names = nw_option_choices(job, NW_OPTION_BACKEND);
    names.count--; /* The last is "auto". */
    return names;
}

/* A node's name may hold an equals sign, and a back end's does not. */
static nw_place_rule read_place_rule(nw_request *asked, const char *word) {
    const char *sign = strrchr(word, '=');
    const nw_backend *backend = sign && sign > word ? nw_backend_named(sign + 1) : NULL;
    if (!backend)
        NW_MISUSE(
            asked->job,
            "--place takes an operator or a node and a back end, as in Conv=opencl, not '%s'%s",
            nw_printable(asked->job, word),
            nw_suggestion(asked->job, sign ? sign + 1 : "", backend_names(asked->job)));
    return (nw_place_rule){nw_format(asked->job, "%.*s", (int)(sign - word), word), backend};
}

static nw_lower_options read_lower_options(nw_request *asked) {
    const char *threads = nw_value_of(asked, NW_OPTION_THREADS);
    nw_lower_options lower = {.target = nw_target_named(nw_value_of(asked, NW_OPTION_TARGET)),
                              .backend =
                                  nw_value_is(asked, NW_OPTION_BACKEND, "auto")
                                      ? &nw_backend_opencl
                                      : nw_backend_named(nw_value_of(asked, NW_OPTION_BACKEND)),
                              .fallback = &nw_backend_cpu,
                              .threads = threads ? parse_size(threads) : 1,
                              .winograd = !nw_has_option(asked, NW_OPTION_NO_WINOGRAD),
                              .saves_memory = nw_value_is(asked, NW_OPTION_OPTIMIZE, "memory")};
    if (lower.threads < 1 || lower.threads > NW_MAX_THREADS)
        nw_reject_value(asked, NW_OPTION_THREADS, threads,
                        nw_format(asked->job, "a count from 1 to %d", NW_MAX_THREADS));
    if (lower.threads > 1 && lower.target->lacks_threads)
        nw_fail(asked->job, "the target %s has no threads; leave out --threads",
                lower.target->name);
    return lower;
}

typedef struct {
    nw_request *asked;
    int count;
} pass_dump;

static void dump_graph(const char *pass, const nw_graph *graph, void *state) {
    static const struct {
        const char *extension;
        void (*print)(nw_text *text, const nw_graph *graph);
    } forms[] = {{"txt", nw_graph_print}, {"dot", nw_report_dot}};

    pass_dump *dump = state;
    nw_job *job = dump->asked->job;
    const char *folder = nw_value_of(dump->asked, NW_OPTION_DUMP_PASSES);
    job->budget.applies = false; /* The text is not the model's doing. */
    for (int i = 0; i < NW_COUNT_OF(forms); i++) {
        nw_text text = nw_text_new(job);
        forms[i].print(&text, graph);
        const char *path =
            nw_format(job, "%s/%03d-%s.%s", folder, dump->count, pass, forms[i].extension);
        nw_write_text_file(dump->asked, path, &text);
    }
    job->budget.applies = true;
    dump->count++;
}

nw_build_options nw_read_build_options(nw_request *asked) {
    nw_build_options build = {.lower = read_lower_options(asked),
                              .most_bytes = read_most_bytes(asked),
                              .passes.optional_rewrites = !nw_has_option(asked, NW_OPTION_LEVEL)};
    build.places_automatically = nw_value_is(asked, NW_OPTION_BACKEND, "auto");
    build.device = nw_value_of(asked, NW_OPTION_DEVICE);
    NW_FOR_EACH (word, asked->values[NW_OPTION_PLACE])
        NW_PUSH(asked->job, build.rules, read_place_rule(asked, *word));
    build.import = read_import_options(asked);
    if (nw_has_option(asked, NW_OPTION_DUMP_PASSES)) {
        build.passes.after_pass = dump_graph;
        build.passes.state = nw_duplicate(asked->job, &(pass_dump){asked, 0}, sizeof(pass_dump));
    }
    return build;
}
