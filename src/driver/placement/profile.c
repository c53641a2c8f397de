#include "driver/placement/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char first_line[] = "nnweld profile 1\n";

/* Times are stored as whole picoseconds, which read the same in every locale. */
static const double UNIT = 1e-12;

nw_profile nw_profile_new(const nw_graph *graph) {
    return (nw_profile){.costs = {NW_NEW_ARRAY(graph->job, double, graph->value_count),
                                  NW_NEW_ARRAY(graph->job, double, graph->value_count), 0, 0}};
}

/* A device must gain more than the noise of a measurement. */
nw_strategy nw_best_strategy(const nw_profile *profile) {
    const double *run = profile->run, least_gain = 1.03;
    nw_strategy best = run[NW_SPLIT] < run[NW_ALL_ON_DEVICE] ? NW_SPLIT : NW_ALL_ON_DEVICE;
    return run[best] * least_gain < run[NW_ALL_ON_HOST] ? best : NW_ALL_ON_HOST;
}

static void print_line(nw_text *text, const char *word, const double *times, int count) {
    nw_text_print(text, "%s", word);
    for (int i = 0; i < count; i++)
        nw_text_print(text, " %.0f", times[i] / UNIT);
    nw_text_print(text, "\n");
}

void nw_profile_print(nw_text *text, const nw_graph *graph, const nw_profile *profile) {
    const nw_costs *costs = &profile->costs;
    nw_text_print(text, "%s", first_line);
    print_line(text, "run", profile->run, NW_STRATEGY_COUNT);
    print_line(text, "transfer", (double[]){costs->transfer, costs->transfer_byte}, 2);
    NW_FOR_EACH_NODE (node, graph) {
        int id = node->output->id;
        print_line(text, "node", (double[]){costs->on_host[id], costs->on_device[id]}, 2);
    }
}

static bool read_word(const char **text, const char *word) {
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* Only a device's time may be infinite. */
static bool read_time(const char **text, double *time, bool may_be_infinite) {
    char *end = NULL;
    *time = strtod(*text, &end) * UNIT;
    bool is_time = end != *text && *time >= 0 && (may_be_infinite || isfinite(*time));
    *text = end;
    return is_time;
}

bool nw_profile_parse(const char *text, const nw_graph *graph, nw_profile *profile) {
    nw_costs *costs = &profile->costs;
    bool is = read_word(&text, first_line) && read_word(&text, "run");
    for (int i = 0; i < NW_STRATEGY_COUNT; i++)
        is = is && read_time(&text, &profile->run[i], false);
    is = is && read_word(&text, "\ntransfer") && read_time(&text, &costs->transfer, false) &&
         read_time(&text, &costs->transfer_byte, false);
    NW_FOR_EACH_NODE (node, graph)
        is = is && read_word(&text, "\nnode") &&
             read_time(&text, &costs->on_host[node->output->id], false) &&
             read_time(&text, &costs->on_device[node->output->id], true);
    return is && strcmp(text, "\n") == 0;
}
