/* Einsum. Every operand gets one axis for each label, of size one where it lacks that label. Then
 * the operands are multiplied in turn, and a label is summed away once no later one has it. */
#include "import/names.h"
#include "import/onnx/operator.h"

#include <string.h>

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* An ellipsis is spelled out as the last of these, so that its axes line up from the right. */
static const char ellipsis_labels[NW_MAX_RANK + 1] = "01234567";

static int length(const char *labels) { return (int)strlen(labels); }

static const char *without_spaces(nw_job *job, const char *string) {
    nw_text text = nw_text_new(job);
    for (; *string; string++)
        nw_text_append(&text, string, *string != ' ');
    return text.chars;
}

/* The labels of a term, where an ellipsis stands for `hidden` axes. */
static const char *spell_out(const nw_onnx_call *call, const char *term, int hidden) {
    const char *rest = term + strspn(term, letters), *after = rest, *middle = "";
    if (strncmp(rest, "...", 3) == 0 && hidden >= 0) {
        middle = ellipsis_labels + NW_MAX_RANK - hidden;
        after += 3;
    }
    NW_ONNX_VALID(call, !after[strspn(after, letters)], "the term %s does not fit",
                  nw_quote(call->job, term));
    return nw_format(call->job, "%.*s%s%s", (int)(rest - term), term, middle, after);
}

/* The labels of each operand, and last those of the output. */
static nw_names parse(nw_onnx_call *call) {
    nw_job *job = call->job;
    const char *at = nw_pb_string(&nw_onnx_required(call, "equation", NW_ONNX_STRING)->content);
    at = without_spaces(job, at);
    nw_names terms = {0};
    int most_hidden = 0, uses[128] = {0};
    for (int i = 0; i < call->input_count; i++) {
        NW_ONNX_VALID(call, i == 0 || *at++ == ',', "the equation has too few terms");
        int size = (int)strcspn(at, ",-"), rank = call->in[i]->type.shape.rank;
        const char *term = nw_format(job, "%.*s", size, at);
        int hidden = strchr(term, '.') && size >= 3 ? rank - (size - 3) : 0;
        const char *labels = spell_out(call, term, hidden);
        NW_ONNX_VALID(call, length(labels) == rank, "the term '%s' does not fit %d axes", term,
                      rank);
        for (const char *label = labels; *label; label++)
            uses[(unsigned char)*label]++;
        NW_PUSH(job, terms, labels);
        most_hidden = nw_max(most_hidden, hidden);
        at += size;
    }
    NW_ONNX_VALID(call, !*at || strncmp(at, "->", 2) == 0, "the equation has too many terms");
    nw_text implied = nw_text_new(job);
    nw_text_print(&implied, "...");
    for (const char *letter = letters; *letter; letter++)
        nw_text_append(&implied, letter, uses[(unsigned char)*letter] == 1);
    const char *output = spell_out(call, *at ? at + 2 : implied.chars, most_hidden);
    for (const char *label = output; *label; label++)
        NW_ONNX_VALID(call, uses[(unsigned char)*label] > 0 && !strchr(label + 1, *label),
                      "the output's label %c is unknown or comes twice", *label);
    NW_PUSH(job, terms, output);
    return terms;
}

/* An operand with only the diagonal wherever a label comes twice. Updates its labels. */
static nw_value *without_repeats(const nw_onnx_call *call, nw_value *x, const char **labels) {
    for (int axis = length(*labels) - 1; axis > 0; axis--) {
        int first = (int)(strchr(*labels, (*labels)[axis]) - *labels);
        if (first == axis)
            continue;
        nw_shape from = x->type.shape, to = {0};
        NW_ONNX_VALID(call, from.dims[first] == from.dims[axis],
                      "a diagonal's axes differ in size");
        for (int i = 0; i < from.rank; i++)
            if (i != axis)
                nw_shape_append(call->job, &to, from.dims[i]);
        x = nw_gather_along(call->graph, x, nw_positions(call->graph, &from, first), axis);
        x = nw_reshape(call->graph, x, to);
        *labels = nw_format(call->job, "%.*s%s", axis, *labels, *labels + axis + 1);
    }
    return x;
}

/* Puts the axes of x in the order of `all`, and adds those that it lacks. */
static nw_value *arrange(nw_graph *graph, nw_value *x, const char *labels, const char *all) {
    int perm[NW_MAX_RANK] = {0}, count = 0;
    nw_shape shape = {0};
    for (; *all; all++) {
        const char *own = strchr(labels, *all);
        if (own)
            perm[count++] = (int)(own - labels);
        nw_shape_append(graph->job, &shape, own ? x->type.shape.dims[own - labels] : 1);
    }
    return nw_reshape(graph, nw_transpose(graph, x, perm), shape);
}

/* The part that an axis plays in a product of matrices. */
typedef enum { BATCH, ROW, SUMMED, COLUMN, ROLE_COUNT } role;

/* Three axes: the batch, and the two roles. Axes of the role that is left must have size one. */
static nw_value *as_matrices(nw_graph *graph, nw_value *x, const role *roles, role rows,
                             role columns) {
    const role order[] = {BATCH, rows, columns, (role)(ROW + SUMMED + COLUMN - rows - columns)};
    int perm[NW_MAX_RANK] = {0}, count = 0, sizes[] = {1, 1, 1, 1};
    for (int i = 0; i < ROLE_COUNT; i++)
        for (int axis = 0; axis < x->type.shape.rank; axis++)
            if (roles[axis] == order[i]) {
                perm[count++] = axis;
                sizes[i] *= x->type.shape.dims[axis];
            }
    return nw_reshape(graph, nw_transpose(graph, x, perm), NW_SHAPE(sizes[0], sizes[1], sizes[2]));
}

static nw_value *contract(nw_graph *graph, nw_value *a, nw_value *b, unsigned summed) {
    nw_shape both = nw_shape_broadcast(graph->job, &a->type.shape, &b->type.shape);
    role roles[NW_MAX_RANK] = {0};
    for (int axis = 0; axis < both.rank; axis++) {
        bool in_a = a->type.shape.dims[axis] != 1, in_b = b->type.shape.dims[axis] != 1;
        if (summed >> axis & 1) {
            roles[axis] = SUMMED;
            both.dims[axis] = 1;
            a = in_b ? a : nw_reduce(graph, a, NW_SUM, 1U << axis);
            b = in_a ? b : nw_reduce(graph, b, NW_SUM, 1U << axis);
        } else if (in_a != in_b) {
            roles[axis] = in_a ? ROW : COLUMN;
        }
    }
    a = as_matrices(graph, a, roles, ROW, SUMMED);
    nw_value *product = nw_matmul(graph, a, as_matrices(graph, b, roles, SUMMED, COLUMN));

    nw_shape by_role = {0};
    int perm[NW_MAX_RANK] = {0};
    for (int i = 0; i < ROLE_COUNT; i++)
        for (int axis = 0; axis < both.rank; axis++)
            if (roles[axis] == (role)i) {
                perm[axis] = by_role.rank;
                nw_shape_append(graph->job, &by_role, both.dims[axis]);
            }
    return nw_transpose(graph, nw_reshape(graph, product, by_role), perm);
}

/* The axes whose labels are in none of the terms from `first` on. */
static unsigned finished_axes(nw_names terms, int first, const char *all) {
    unsigned mask = (1U << length(all)) - 1;
    for (int i = first; i < terms.count; i++)
        for (const char *label = terms.items[i]; *label; label++)
            mask &= ~(1U << (strchr(all, *label) - all));
    return mask;
}

static nw_value *einsum(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    nw_names terms = parse(call);
    for (int i = 0; i < call->input_count; i++)
        call->in[i] = without_repeats(call, call->in[i], &terms.items[i]);
    nw_text all = nw_text_new(call->job); /* The output's labels come first. */
    for (int i = terms.count - 1; i >= 0; i--)
        for (const char *label = terms.items[i]; *label; label++)
            nw_text_append(&all, label, !strchr(all.chars, *label));
    NW_ONNX_SUPPORTED(call, all.size <= NW_MAX_RANK, "an equation of %zu labels", all.size);

    nw_value *y = arrange(graph, call->in[0], terms.items[0], all.chars);
    y = nw_reduce(graph, y, NW_SUM, finished_axes(terms, 1, all.chars));
    for (int i = 1; i < call->input_count; i++)
        y = contract(graph, y, arrange(graph, call->in[i], terms.items[i], all.chars),
                     finished_axes(terms, i + 1, all.chars));
    nw_shape shape = y->type.shape;
    shape.rank = length(terms.items[call->input_count]);
    return nw_reshape(graph, y, shape);
}

const nw_onnx_operator nw_onnx_einsum[] = {
    {"Einsum", 1, NW_ONNX_VARIADIC, einsum, 0},
    {0},
};
