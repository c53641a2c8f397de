#include "pass/formula.h"

#include "pass/affine.h"
#include "pass/match.h"

#include <math.h>

enum { MAX_OPENED = 12 };

static const nw_node *sole_map(const nw_value *value) {
    return nw_sole_producer(value, &nw_op_map);
}

static bool match_factor(const nw_value *value, double *number) {
    return nw_match_scalar(value, number) && fabs(*number) >= 1 / NW_MAX_SCALE &&
           fabs(*number) <= NW_MAX_SCALE;
}

static bool match_offset(const nw_value *value, double *number) {
    return nw_match_scalar(value, number) && fabs(*number) <= NW_MAX_SHIFT;
}

/* Products and sums. */

typedef struct {
    nw_function combine, invert;
} group;

static const group products = {NW_FN_MULTIPLY, NW_FN_DIVIDE}, sums = {NW_FN_ADD, NW_FN_SUBTRACT};

/* Puts in a part's place the operands of the node that computes it. */
static bool open_part(const group *kind, nw_parts *parts, int index, const nw_node *node) {
    nw_part *part = &parts->parts[index];
    if (nw_applies(node, NW_FN_NEGATE)) {
        if (kind == &products)
            parts->coefficient = -parts->coefficient;
        else
            part->inverse = !part->inverse;
    } else {
        bool inverts = nw_applies(node, kind->invert);
        if (parts->count == NW_MAX_PARTS || !(inverts || nw_applies(node, kind->combine)))
            return false;
        parts->parts[parts->count++] = (nw_part){node->inputs[1], part->inverse != inverts};
    }
    part->value = node->inputs[0];
    return true;
}

static nw_parts flatten(const group *kind, nw_value *root) {
    nw_parts parts = {.coefficient = 1, .count = 1, .parts = {{root, false}}};
    if (!open_part(kind, &parts, 0, root->producer))
        return parts;
    for (int i = 0, opened = 1; i < parts.count && opened < MAX_OPENED;) {
        if (open_part(kind, &parts, i, sole_map(parts.parts[i].value)))
            opened++;
        else
            i++;
    }
    return parts;
}

nw_parts nw_factors(nw_value *value) {
    nw_parts all = flatten(&products, value);
    nw_parts factors = {.coefficient = all.coefficient};
    for (int i = 0; i < all.count; i++) {
        double number;
        if (match_factor(all.parts[i].value, &number))
            factors.coefficient *= all.parts[i].inverse ? 1 / number : number;
        else
            factors.parts[factors.count++] = all.parts[i];
    }
    return factors;
}

nw_parts nw_terms(nw_value *value) { return flatten(&sums, value); }

bool nw_parts_remove(nw_parts *parts, nw_part part) {
    for (int i = 0; i < parts->count; i++) {
        if (parts->parts[i].value == part.value && parts->parts[i].inverse == part.inverse) {
            parts->parts[i] = parts->parts[--parts->count];
            return true;
        }
    }
    return false;
}

static nw_value *apply(nw_graph *graph, const group *kind, nw_value *x, const nw_parts *parts) {
    for (const nw_part *part = parts->parts; part < parts->parts + parts->count; part++)
        x = nw_binary(graph, part->inverse ? kind->invert : kind->combine, x, part->value);
    return parts->coefficient == 1 ? x
                                   : nw_with_scalar(graph, NW_FN_MULTIPLY, x, parts->coefficient);
}

nw_value *nw_apply_factors(nw_graph *graph, nw_value *x, const nw_parts *factors) {
    return apply(graph, &products, x, factors);
}

nw_value *nw_apply_terms(nw_graph *graph, nw_value *x, const nw_parts *terms) {
    return apply(graph, &sums, x, terms);
}

/* Lines. */

/* The line that one node draws from an operand. */
static bool match_line(const nw_node *node, nw_line *line) {
    if (nw_applies(node, NW_FN_NEGATE)) {
        *line = (nw_line){node->inputs[0], -1, 0};
        return true;
    }
    if (!nw_is_float_map(node) || node->input_count != 2)
        return false;
    bool constant_first = node->inputs[0]->data;
    const nw_value *constant = node->inputs[constant_first ? 0 : 1];
    *line = (nw_line){node->inputs[constant_first ? 1 : 0], 1, 0};
    double number;
    switch (node->attrs.map.operation.function) {
    case NW_FN_ADD: return match_offset(constant, &line->offset);
    case NW_FN_MULTIPLY: return match_factor(constant, &line->slope);
    case NW_FN_SUBTRACT:
        if (!match_offset(constant, &number))
            return false;
        line->slope = constant_first ? -1 : 1;
        line->offset = constant_first ? number : -number;
        return true;
    case NW_FN_DIVIDE:
        if (constant_first || !match_factor(constant, &number))
            return false;
        line->slope = 1 / number;
        return true;
    default: return false;
    }
}

static nw_line follow_line(nw_value *value, const nw_node *node) {
    nw_line line = {value, 1, 0}, step;
    for (int opened = 0; opened < MAX_OPENED && match_line(node, &step); opened++) {
        nw_line longer = {step.base, line.slope * step.slope,
                          line.offset + line.slope * step.offset};
        if (fabs(longer.slope) > NW_MAX_SCALE || fabs(longer.slope) < 1 / NW_MAX_SCALE ||
            fabs(longer.offset) > NW_MAX_SHIFT)
            break;
        line = longer;
        node = sole_map(line.base);
    }
    return line;
}

nw_line nw_line_of_root(nw_value *value) { return follow_line(value, value->producer); }

nw_line nw_line_of(nw_value *value) { return follow_line(value, sole_map(value)); }

/* Polynomials. */

static bool multiply(const nw_polynomial *a, const nw_polynomial *b, nw_polynomial *product) {
    for (int i = 0; i <= NW_MAX_DEGREE; i++) {
        for (int j = 0; j <= NW_MAX_DEGREE; j++) {
            if (i + j <= NW_MAX_DEGREE)
                product->of[i + j] += a->of[i] * b->of[j];
            else if (a->of[i] != 0 && b->of[j] != 0)
                return false;
        }
    }
    return true;
}

static bool expand(const nw_value *value, const nw_value *x, int *opened, nw_polynomial *result) {
    *result = (nw_polynomial){{0, value == x}};
    if (value == x || match_offset(value, &result->of[0]))
        return true;

    const nw_node *node = sole_map(value);
    nw_polynomial operands[2] = {0};
    if (!nw_is_float_map(node) || node->input_count > 2 || ++*opened > MAX_OPENED)
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (!expand(node->inputs[i], x, opened, &operands[i]))
            return false;

    double weights[2] = {1, 0};
    switch (node->attrs.map.operation.function) {
    case NW_FN_MULTIPLY: return multiply(&operands[0], &operands[1], result);
    case NW_FN_NEGATE: weights[0] = -1; break;
    case NW_FN_ADD: weights[1] = 1; break;
    case NW_FN_SUBTRACT: weights[1] = -1; break;
    case NW_FN_DIVIDE:
        if (!match_factor(node->inputs[1], &weights[0]))
            return false;
        weights[0] = 1 / weights[0];
        break;
    default: return false;
    }
    for (int i = 0; i <= NW_MAX_DEGREE; i++)
        result->of[i] = weights[0] * operands[0].of[i] + weights[1] * operands[1].of[i];
    return true;
}

bool nw_match_polynomial(const nw_value *value, const nw_value *x, nw_polynomial *polynomial) {
    int opened = 0;
    return expand(value, x, &opened, polynomial);
}
