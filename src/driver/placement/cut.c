/* A minimum cut between the host and the device. Each node has an edge to either, cut if it lands
 * on the other. Each value has one edge, cut if its producer and its readers are not all on one
 * side. */
#include "driver/placement/cut.h"

#include <math.h>

enum { HOST, DEVICE, FIRST_VALUE };

/* The vertices of a value: its producer, and the two ends of its edge. */
enum { PRODUCER, TAIL, HEAD, VERTICES };

/* An edge and its reverse have neighbouring indices. */
typedef struct {
    int to, next;
    double room;
} edge;

typedef struct {
    nw_job *job;
    int count;
    NW_LIST(edge) edges;
    int *first;   /* One more than a vertex's first edge, like `next`. */
    int *reached; /* One more than the edge by which the search came. */
    int *queue;
} network;

static int vertex_of(const nw_value *value, int role) {
    return role == PRODUCER && !value->producer ? HOST : FIRST_VALUE + VERTICES * value->id + role;
}

static void connect(network *n, int from, int to, double room) {
    NW_PUSH(n->job, n->edges, (edge){to, n->first[from], room});
    n->first[from] = n->edges.count;
    NW_PUSH(n->job, n->edges, (edge){from, n->first[to], 0});
    n->first[to] = n->edges.count;
}

static void join_value(network *n, const nw_value *value, int vertex) {
    connect(n, vertex, vertex_of(value, TAIL), INFINITY);
    connect(n, vertex_of(value, HEAD), vertex, INFINITY);
}

static void add_value(network *n, const nw_value *value, const nw_costs *costs) {
    connect(n, vertex_of(value, TAIL), vertex_of(value, HEAD),
            costs->transfer + costs->transfer_byte * (double)nw_type_bytes(&value->type));
    join_value(n, value, vertex_of(value, PRODUCER));
}

/* Sends what it can along the way by which the search came to this edge. */
static bool send(network *n, int last) {
    edge *edges = n->edges.items;
    double flow = INFINITY;
    for (int at = last; at >= 0; at = n->reached[edges[at ^ 1].to] - 1)
        flow = fmin(flow, edges[at].room);
    for (int at = last; at >= 0 && flow > 0; at = n->reached[edges[at ^ 1].to] - 1) {
        edges[at].room -= flow;
        edges[at ^ 1].room += flow;
    }
    return flow > 0;
}

/* A search from the host, which serves every way to the device that it finds. */
static bool sweep(network *n) {
    bool sent = false;
    for (int i = 0; i < n->count; i++)
        n->reached[i] = 0;
    n->queue[0] = HOST;
    for (int head = 0, tail = 1; head < tail; head++) {
        for (int at = n->first[n->queue[head]]; at > 0; at = n->edges.items[at - 1].next) {
            const edge *way = &n->edges.items[at - 1];
            if (way->room <= 0 || way->to == HOST || n->reached[way->to])
                continue;
            if (way->to == DEVICE) {
                sent |= send(n, at - 1);
                continue;
            }
            n->reached[way->to] = at;
            n->queue[tail++] = way->to;
        }
    }
    return sent;
}

bool *nw_cheapest_placement(const nw_graph *graph, const nw_costs *costs) {
    nw_job *job = graph->job;
    int count = FIRST_VALUE + VERTICES * graph->value_count;
    network n = {job, count, .first = NW_NEW_ARRAY(job, int, count), NW_NEW_ARRAY(job, int, count),
                 NW_NEW_ARRAY(job, int, count)};
    NW_FOR_EACH (input, graph->inputs)
        add_value(&n, input->value, costs);
    NW_FOR_EACH_NODE (node, graph) {
        int vertex = vertex_of(node->output, PRODUCER);
        connect(&n, HOST, vertex, costs->on_device[node->output->id]);
        connect(&n, vertex, DEVICE, costs->on_host[node->output->id]);
        add_value(&n, node->output, costs);
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i] && !node->inputs[i]->data)
                join_value(&n, node->inputs[i], vertex);
    }
    NW_FOR_EACH (output, graph->outputs)
        join_value(&n, output->value, HOST);
    while (n.edges.items && sweep(&n))
        continue;
    bool *on_device = NW_NEW_ARRAY(job, bool, graph->value_count);
    NW_FOR_EACH_NODE (node, graph)
        on_device[node->output->id] = !n.reached[vertex_of(node->output, PRODUCER)];
    return on_device;
}
