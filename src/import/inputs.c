#include "import/inputs.h"

#include "base/suggest.h"
#include "import/feed.h"
#include "import/names.h"

#include <string.h>

typedef struct {
    nw_declared declared; /* Its open sizes fill in as they are settled. */
    const nw_feed *constant, *feed;
    bool is_state;
    int namesakes; /* Later inputs that were declared with its name. */
} input;

typedef struct {
    nw_job *job;
    NW_LIST(input) inputs;
    nw_names names;
    nw_table by_name;
} settlement;

static bool is_open(const nw_shape *shape) {
    bool open = shape->rank == NW_OPEN;
    for (int axis = 0; axis < shape->rank; axis++)
        open |= shape->dims[axis] == NW_OPEN;
    return open;
}

static input *input_named(settlement *s, const char *name, const char *asker) {
    input *found = nw_table_get(&s->by_name, name, strlen(name));
    if (!found)
        nw_fail(s->job, "%s names %s, which is not an input%s; the model's inputs are: %s", asker,
                nw_quote(s->job, name), nw_suggestion(s->job, name, s->names),
                nw_quote_all(s->job, s->names));
    return found;
}

/* Gives each open axis the size that the table has for its name. */
static void settle_names(settlement *s, const nw_table *sizes) {
    NW_FOR_EACH (in, s->inputs)
        for (int axis = 0; axis < in->declared.shape.rank; axis++) {
            const char *name = in->declared.dim_names[axis];
            const int *size = name ? nw_table_get(sizes, name, strlen(name)) : NULL;
            if (size && in->declared.shape.dims[axis] == NW_OPEN)
                in->declared.shape.dims[axis] = *size;
        }
}

/* Each once. */
static nw_names open_dim_names(const settlement *s) {
    nw_names names = {0};
    nw_table seen = {0};
    NW_FOR_EACH (in, s->inputs)
        for (int axis = 0; axis < in->declared.shape.rank; axis++) {
            const char *name = in->declared.dim_names[axis];
            if (name && in->declared.shape.dims[axis] == NW_OPEN &&
                !nw_table_get(&seen, name, strlen(name))) {
                *nw_table_slot(s->job, &seen, name, strlen(name)) = in;
                NW_PUSH(s->job, names, name);
            }
        }
    return names;
}

static void apply_dims(settlement *s, const nw_import_options *options) {
    nw_names known = open_dim_names(s);
    nw_table sizes = {0};
    NW_FOR_EACH (dim, options->dims) {
        const char *quoted = nw_quote(s->job, dim->name);
        if (nw_names_find(known, dim->name) < 0)
            nw_fail(
                s->job,
                "--dim names %s, which no input has%s; use --shape, or one of the model's named "
                "dimensions: %s",
                quoted, nw_suggestion(s->job, dim->name, known), nw_quote_all(s->job, known));
        void **size = nw_table_slot(s->job, &sizes, dim->name, strlen(dim->name));
        if (*size)
            nw_fail(s->job, "--dim names %s twice; give it once", quoted);
        *size = &dim->size;
    }
    settle_names(s, &sizes);
}

static void apply_shapes(settlement *s, const nw_import_options *options) {
    NW_FOR_EACH (fixed, options->shapes) {
        nw_declared *declared = &input_named(s, fixed->input, "--shape")->declared;
        if (!nw_shape_admits(&declared->shape, &fixed->shape))
            nw_fail(s->job, "input %s is %s, but --shape gives %s; change only open dimensions",
                    nw_quote(s->job, declared->name), nw_declared_text(s->job, declared),
                    nw_shape_text(s->job, &fixed->shape));
        declared->shape = fixed->shape;
    }
}

static void apply_states(settlement *s, const nw_import_options *options) {
    NW_FOR_EACH (state, options->states) {
        input *in = input_named(s, state->input, "--state");
        if (in->is_state)
            nw_fail(s->job, "--state names the input %s twice; give it once",
                    nw_quote(s->job, state->input));
        in->is_state = true;
    }
}

/* False unless that is all that the tensor lacks. */
static bool add_batch_axis(nw_job *job, const nw_declared *declared, nw_feed *feed) {
    nw_shape *shape = &feed->tensor.type.shape;
    if (declared->shape.rank != shape->rank + 1)
        return false;
    nw_shape batch = nw_shape_raise(shape, declared->shape.rank);
    if (!nw_shape_admits(&declared->shape, &batch))
        return false;
    nw_notice(job, "%s has no batch axis, and is taken as %s for input %s",
              nw_quote(job, feed->file), nw_shape_text(job, &batch), nw_quote(job, declared->name));
    *shape = batch;
    return true;
}

/* A constant's value is needed at once, so it cannot wait for the input's quantization. */
static void apply_tensor(nw_job *job, input *in, nw_feed *feed, bool at_once) {
    nw_declared *declared = &in->declared;
    const nw_type *type = &feed->tensor.type;
    const char *name = nw_quote(job, declared->name), *file = nw_quote(job, feed->file);
    if (in->is_state)
        nw_fail(job, "input %s is state, which starts at zero; leave out %s", name, file);
    if (in->constant || in->feed)
        nw_fail(job, "input %s is given twice, as %s and as %s; give it once", name,
                nw_quote(job, (in->constant ? in->constant : in->feed)->file), file);
    declared->may_be_quantized &= !(at_once && feed->adapter); /* No second call follows. */
    nw_adapt_feed(job, declared, feed);
    if (!nw_shape_admits(&declared->shape, &type->shape) && !add_batch_axis(job, declared, feed))
        nw_fail(job, "input %s is %s, but %s holds %s; give a tensor of the shape %s", name,
                nw_declared_text(job, declared), file, nw_type_text(job, type),
                nw_pattern_text(job, &declared->shape, "?"));
    if (at_once || !declared->may_be_quantized)
        nw_convert_feed(job, declared, feed);
    declared->shape = type->shape;
    feed->input = declared->name;
}

static void apply_feeds(settlement *s, nw_import_options *options) {
    nw_names wanted = {0}, missing = {0};
    NW_FOR_EACH (in, s->inputs)
        if (!in->constant && !in->is_state)
            NW_PUSH(s->job, wanted, in->declared.name);
    if (options->feeds.count > wanted.count)
        nw_fail(s->job, "too many input files (%d); give one for each of the model's inputs: %s",
                options->feeds.count, nw_quote_all(s->job, wanted));

    /* Named ones come first, so that the others can fill the gaps in order. */
    NW_FOR_EACH (feed, options->feeds)
        if (feed->input) {
            input *in = input_named(s, feed->input, "an argument");
            apply_tensor(s->job, in, feed, false);
            in->feed = feed;
        }
    int next = 0;
    NW_FOR_EACH (in, s->inputs) {
        if (in->constant || in->feed || in->is_state)
            continue;
        while (next < options->feeds.count && options->feeds.items[next].input)
            next++;
        if (next < options->feeds.count)
            apply_tensor(s->job, in, &options->feeds.items[next], false);
        else
            NW_PUSH(s->job, missing, in->declared.name);
    }
    if (options->feeds.count > 0 && missing.count > 0)
        nw_fail(s->job, "no file is given for %s; give one for each of the model's inputs: %s",
                nw_quote_all(s->job, missing), nw_quote_all(s->job, wanted));
}

/* A name settles only what is still open: real models use one name for sizes that differ. */
static void spread_named_sizes(settlement *s) {
    nw_table sizes = {0};
    NW_FOR_EACH (in, s->inputs)
        for (int axis = 0; axis < in->declared.shape.rank; axis++) {
            const char *name = in->declared.dim_names[axis];
            int *size = &in->declared.shape.dims[axis];
            if (name && *size != NW_OPEN && !nw_table_get(&sizes, name, strlen(name)))
                *nw_table_slot(s->job, &sizes, name, strlen(name)) = size;
        }
    settle_names(s, &sizes);
}

/* Returns the inputs that it changed. */
static nw_names default_leading_sizes(settlement *s) {
    nw_names changed = {0};
    NW_FOR_EACH (in, s->inputs)
        if (in->declared.shape.rank > 0 && in->declared.shape.dims[0] == NW_OPEN) {
            in->declared.shape.dims[0] = 1;
            NW_PUSH(s->job, changed, in->declared.name);
        }
    return changed;
}

static void refuse_open_inputs(const settlement *s) {
    nw_job *job = s->job;
    nw_text which = nw_text_new(job), remedy = nw_text_new(job);
    bool all_named = true;
    NW_FOR_EACH (in, s->inputs) {
        const nw_declared *declared = &in->declared;
        if (!is_open(&declared->shape))
            continue;
        nw_text_print(&which, "%sinput %s, %s", which.size > 0 ? " and " : "",
                      nw_quote(job, declared->name), nw_declared_text(job, declared));
        nw_text_print(&remedy, " --shape %s=%s", nw_printable(job, declared->name),
                      nw_pattern_text(job, &declared->shape, "N"));
        all_named &= declared->shape.rank != NW_OPEN;
        for (int axis = 0; axis < declared->shape.rank; axis++)
            all_named &= declared->shape.dims[axis] != NW_OPEN || declared->dim_names[axis];
    }
    if (which.size == 0)
        return;
    if (all_named) {
        nw_names dim_names = open_dim_names(s);
        nw_text_print(&remedy, " or");
        NW_FOR_EACH (name, dim_names)
            nw_text_print(&remedy, " --dim %s=N", nw_printable(job, *name));
    }
    nw_fail(job, "there are open dimensions in %s; fix them with%s, putting a size for each N",
            which.chars, remedy.chars);
}

static void outline_inputs(const settlement *s, nw_outline *outline) {
    outline->inputs.count = 0;
    NW_FOR_EACH (in, s->inputs) {
        outline->is_open |= is_open(&in->declared.shape);
        if (!in->constant && !in->is_state)
            NW_PUSH(s->job, outline->inputs, in->declared);
    }
    s->job->on_notice = NULL; /* What follows is a trial, and a plan will say what is true of it. */
}

/* Files are matched to inputs by name, and some formats let names repeat. The first keeps its name,
 * and the others get one that no input has. */
static void name_inputs(settlement *s, nw_declared_list inputs) {
    NW_FOR_EACH (declared, inputs)
        NW_PUSH(s->job, s->inputs, (input){.declared = *declared});
    NW_FOR_EACH (in, s->inputs) {
        void **first =
            nw_table_slot(s->job, &s->by_name, in->declared.name, strlen(in->declared.name));
        *first = *first ? *first : in;
    }
    NW_FOR_EACH (in, s->inputs) {
        const char *name = in->declared.name;
        input *first = nw_table_get(&s->by_name, name, strlen(name));
        while (first != in && nw_table_get(&s->by_name, name, strlen(name)))
            name = nw_format(s->job, "%s_%d", in->declared.name, ++first->namesakes + 1);
        *nw_table_slot(s->job, &s->by_name, name, strlen(name)) = in;
        NW_PUSH(s->job, s->names, in->declared.name = name);
    }
}

nw_value **nw_add_declared_inputs(nw_graph *graph, nw_declared_list inputs,
                                  nw_import_options *options) {
    nw_job *job = graph->job;
    settlement s = {.job = job};
    name_inputs(&s, inputs);
    apply_dims(&s, options);
    apply_shapes(&s, options);
    apply_states(&s, options);
    NW_FOR_EACH (constant, options->constants) {
        input *in = input_named(&s, constant->input, "--const");
        apply_tensor(job, in, constant, true);
        in->constant = constant;
    }
    apply_feeds(&s, options);
    options->feeds_by_input = (nw_table){0};
    NW_FOR_EACH (feed, options->feeds)
        *nw_table_slot(job, &options->feeds_by_input, feed->input, strlen(feed->input)) = feed;
    spread_named_sizes(&s);
    if (options->outline)
        outline_inputs(&s, options->outline);
    nw_names defaulted = default_leading_sizes(&s);
    spread_named_sizes(&s);
    refuse_open_inputs(&s);
    if (defaulted.count > 0)
        nw_notice(job, "the open leading dimension of %s is taken as 1; --shape or --dim sets it",
                  nw_quote_all(job, defaulted));

    nw_value **values = NW_NEW_ARRAY(job, nw_value *, inputs.count);
    for (int i = 0; i < s.inputs.count; i++) {
        const input *in = &s.inputs.items[i];
        nw_type type = {in->declared.dtype, in->declared.shape};
        nw_shape_check(job, &type.shape);
        values[i] = in->constant ? nw_constant(graph, type, in->constant->tensor.data)
                                 : nw_graph_add_input(graph, in->declared.name, type);
        if (!in->constant)
            graph->inputs.items[graph->inputs.count - 1].quantization = in->declared.quantization;
    }
    return values;
}

void nw_quantize_late_feeds(const nw_graph *graph, nw_import_options *options) {
    NW_FOR_EACH (port, graph->inputs) {
        nw_feed *feed = nw_feed_for(options, port->name);
        const nw_type *type = &port->value->type;
        input in = {
            .declared = {port->name, type->dtype, type->shape, .quantization = port->quantization}};
        if (feed)
            apply_tensor(graph->job, &in, feed, true);
    }
}
