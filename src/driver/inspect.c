#include "base/os.h"
#include "driver/reading.h"
#include "driver/tasks.h"
#include "emit/report/report.h"

static void draw(nw_request *asked, const nw_graph *graph) {
    if (nw_value_is(asked, NW_OPTION_DOT, "-")) {
        nw_report_dot(&asked->out, graph);
        return;
    }
    nw_text text = nw_text_new(asked->job);
    nw_report_dot(&text, graph);
    const char *path = nw_value_of(asked, NW_OPTION_DOT);
    const char *linked = nw_os_real_path(asked->job, path); /* A link is to stay one. */
    nw_write_text_file(asked, linked ? linked : path, &text);
}

void nw_inspect(nw_request *asked) {
    if (nw_has_option(asked, NW_OPTION_JSON) && nw_has_option(asked, NW_OPTION_DOT))
        NW_MISUSE(asked->job, "--json and --dot do not go together; give one of them");
    nw_build_options build = nw_read_build_options(asked);
    nw_model model = nw_build(asked->job, &build);
    if (nw_has_option(asked, NW_OPTION_DOT))
        draw(asked, model.graph);
    else if (nw_has_option(asked, NW_OPTION_JSON))
        nw_report_json(&asked->out, model.program);
    else
        nw_report_text(&asked->out, model.program);
}
