#include "base/os.h"
#include "commands.h"
#include "emit/report/report.h"
#include "model.h"

static void draw(request *asked, const nw_graph *graph) {
    if (value_is(asked, OPTION_DOT, "-")) {
        nw_report_dot(&asked->out, graph);
        return;
    }
    nw_text text = nw_text_new(asked->job);
    nw_report_dot(&text, graph);
    const char *path = value_of(asked, OPTION_DOT);
    const char *linked = nw_os_real_path(asked->job, path); /* A link is to stay one. */
    write_text_file(asked, linked ? linked : path, &text);
}

void inspect_command(request *asked) {
    if (is_given(asked, OPTION_JSON) && is_given(asked, OPTION_DOT))
        FAIL_USAGE(asked, "--json and --dot do not go together; give one of them");
    nw_model model = build_model(asked);
    if (is_given(asked, OPTION_DOT))
        draw(asked, model.graph);
    else if (is_given(asked, OPTION_JSON))
        nw_report_json(&asked->out, model.program);
    else
        nw_report_text(&asked->out, model.program);
}
