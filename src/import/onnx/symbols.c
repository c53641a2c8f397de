#include "import/onnx/symbols.h"

#include "import/names.h"

#include <string.h>

void nw_onnx_locate(nw_job *job, const nw_onnx_node *node) {
    job->node = nw_format(job, "node %s (%s)%s%.256s", nw_quote(job, node->name),
                          nw_printable(job, node->op_type), job->node ? " in " : "",
                          job->node ? job->node : "");
}

static nw_onnx_symbol *own_symbol(const nw_onnx_symbols *symbols, const char *name) {
    return nw_table_get(&symbols->table, name, strlen(name));
}

nw_onnx_symbol *nw_onnx_find_symbol(const nw_onnx_symbols *symbols, const char *name) {
    nw_onnx_symbol *found = NULL;
    for (; symbols && !found; symbols = symbols->outer)
        found = own_symbol(symbols, name);
    return found;
}

static void define(nw_onnx_symbols *symbols, const char *name, nw_onnx_symbol meaning) {
    nw_job *job = symbols->job;
    void **slot = nw_table_slot(job, &symbols->table, name, strlen(name));
    if (*slot)
        nw_fail(job, "tensor %s is defined twice; export the model again", nw_quote(job, name));
    *slot = nw_duplicate(job, &meaning, sizeof meaning);
    NW_PUSH(job, symbols->names, name);
}

nw_onnx_symbols nw_onnx_symbols_of(nw_job *job, const nw_onnx_graph *source,
                                   const nw_onnx_symbols *outer) {
    nw_onnx_symbols symbols = {job, source, .outer = outer};
    NW_FOR_EACH (node, source->nodes)
        NW_FOR_EACH (name, node->outputs)
            if (**name)
                define(&symbols, *name, (nw_onnx_symbol){.producer = node});
    NW_FOR_EACH (initializer, source->initializers)
        define(&symbols, nw_onnx_tensor_name(*initializer),
               (nw_onnx_symbol){.initializer = initializer});
    NW_FOR_EACH (input, source->inputs) {
        const nw_onnx_symbol *known = own_symbol(&symbols, input->name);
        if (!known || !known->initializer)
            define(&symbols, input->name, (nw_onnx_symbol){0});
    }
    return symbols;
}

/* Returns the node of this graph that computes it, if any. `reader` is NULL for an output. */
static const nw_onnx_node *need(const nw_onnx_symbols *symbols, const char *name,
                                const nw_onnx_node *reader) {
    nw_job *job = symbols->job;
    nw_onnx_symbol *own = own_symbol(symbols, name);
    if (own) {
        own->needed = true;
        return own->producer;
    }
    if (nw_onnx_find_symbol(symbols->outer, name))
        return NULL;
    if (reader)
        nw_onnx_locate(job, reader);
    nw_fail(job, "nothing defines tensor %s; export the model again", nw_quote(job, name));
}

typedef struct {
    enum { UNSEEN, WAITING, ORDERED } progress;
    int names_seen;
} visit;

typedef struct {
    const nw_onnx_symbols *symbols;
    visit *visits;
    nw_onnx_nodes order;
} walk;

static walk walk_new(const nw_onnx_symbols *symbols) {
    return (walk){symbols,
                  .visits = NW_NEW_ARRAY(symbols->job, visit, symbols->source->nodes.count)};
}

static visit *visit_of(const walk *w, const nw_onnx_node *node) {
    return &w->visits[node - w->symbols->source->nodes.items];
}

/* Appends a node after all that it needs. Models are too deep for recursion. */
static void order_from(walk *w, const nw_onnx_node *root) {
    nw_job *job = w->symbols->job;
    nw_onnx_nodes path = {0};
    if (root && visit_of(w, root)->progress == UNSEEN)
        NW_PUSH(job, path, root);
    while (path.count > 0) {
        const nw_onnx_node *node = path.items[path.count - 1];
        visit *here = visit_of(w, node);
        int index = here->names_seen++, inputs = node->inputs.count;
        here->progress = index < inputs + node->captures.count ? WAITING : ORDERED;
        if (here->progress == ORDERED) {
            NW_PUSH(job, w->order, node);
            path.count--;
            continue;
        }
        const char *name =
            index < inputs ? node->inputs.items[index] : node->captures.items[index - inputs];
        const nw_onnx_node *producer = *name ? need(w->symbols, name, node) : NULL;
        if (producer && visit_of(w, producer)->progress == WAITING) {
            nw_onnx_locate(job, producer);
            nw_fail(job, "it depends on its own output; export a model without cycles");
        }
        if (producer && visit_of(w, producer)->progress == UNSEEN)
            NW_PUSH(job, path, producer);
    }
}

nw_onnx_nodes nw_onnx_needed_nodes(const nw_onnx_symbols *symbols, nw_names outputs) {
    walk from_outputs = walk_new(symbols), from_start = walk_new(symbols);
    NW_FOR_EACH (name, outputs)
        order_from(&from_outputs, need(symbols, *name, NULL));
    NW_FOR_EACH (node, symbols->source->nodes)
        if (visit_of(&from_outputs, node)->progress == ORDERED)
            order_from(&from_start, node);
    return from_start.order;
}
