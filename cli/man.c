/* nnweld man: the tables of --help, in roff. */
#include "help.h"

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nThe work failed or was refused, and no file was changed.\n"
    ".TP\n.B 2\nBad usage.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NNWELD_CACHE\n"
    "The folder for built OpenCL programs and measured placements.\n"
    "The default is nnweld in the user's cache folder, and an empty value keeps nothing.\n"
    ".TP\n.B CC, CFLAGS, CXX, CXXFLAGS, LDFLAGS, LDLIBS, TMPDIR\n"
    "How and where verify builds the generated code.\n"
    ".SH EXAMPLES\n"
    ".EX\n"
    "nnweld run model.onnx input.npy\n"
    "nnweld compile model.onnx \\-o out \\-\\-name net\n"
    "cc \\-O2 \\-I out out/*.c app.c \\-lm\n"
    ".EE\n";

/* One line of text, which roff cannot take for a request. */
static void print_line(nw_text *out, const char *start, const char *text, const char *end) {
    nw_text_print(out, "%s\\&", start);
    for (; *text; text++)
        if (*text == '\\')
            nw_text_print(out, "\\e");
        else
            nw_text_print(out, "%s%c", *text == '-' ? "\\" : "", *text);
    nw_text_print(out, "%s\n", end);
}

/* Those that all the takers take, but for those that all the others take. */
static void print_options(nw_text *out, int takers, int others) {
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++) {
        const nw_option_info *option = &nw_options[id];
        if ((option->takers & takers) != takers || (option->takers & others) == others)
            continue;
        print_line(out, ".TP\n\\fB", option_label(out->job, id), "\\fR");
        print_line(out, "", option->help, ".");
        const char *choices = choices_in_words(out->job, id);
        if (choices)
            print_line(out, "One of ", choices, ".");
    }
}

void man_command(nw_request *asked) {
    nw_text *out = &asked->out;
    nw_text_print(out, ".TH NNWELD 1 \"\" \"nnweld " NW_VERSION "\"\n.nh\n.ad l\n");
    print_line(out, ".SH NAME\nnnweld \\- ", summary, "");
    nw_text_print(out, ".SH SYNOPSIS\n.nf\n");
    for (const command_info *command = commands; command->name; command++)
        print_line(out, "\\fBnnweld\\fR ", synopsis(out->job, command),
                   takes_model(command) ? " [OPTION...]" : "");
    nw_text_print(out, ".fi\n.SH DESCRIPTION\n"
                       "A MODEL is an ONNX, TFLite, Circle, Caffe or Caffe2 file.\n");
    print_line(out, "", about_inputs, "");
    nw_text_print(out, "Results go to standard output, and all else to standard error.\n"
                       ".SH COMMANDS\n");
    for (const command_info *command = commands; command->name; command++) {
        print_line(out, ".SS ", synopsis(out->job, command), "");
        print_line(out, "", command->help, ".");
        print_options(out, command->taker, NW_FOR_MODEL_COMMANDS);
    }
    nw_text_print(out, ".SH OPTIONS\n.SS Of every command that takes a model\n");
    print_options(out, NW_FOR_MODEL_COMMANDS, NW_FOR_COMMANDS);
    nw_text_print(out, ".SS Of every command\n");
    print_options(out, NW_FOR_COMMANDS, ~0);
    nw_text_print(out, "%s", closing);
}
