#include "arguments.h"

#include "base/suggest.h"

#include <getopt.h>
#include <string.h>

/* What getopt_long() returns, beside letters. */
enum { OPERAND = 1, LACKS_VALUE = ':', NOT_UNDERSTOOD = '?', FIRST_LONG_OPTION = 256 };

/* NW_OPTION_COUNT if the code is of no option. */
static nw_option option_with_code(int code) {
    nw_option id = 0;
    while (id < NW_OPTION_COUNT && code != FIRST_LONG_OPTION + (int)id &&
           !(code && code == nw_options[id].letter))
        id++;
    return id;
}

static _Noreturn void reject_unknown(const invocation *call, const char *name) {
    nw_job *job = call->asked.job;
    nw_names taken = {0};
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++)
        if (nw_options[id].takers & (call->command ? call->command->taker : NW_FOR_COMMANDS))
            NW_PUSH(job, taken, nw_option_spelling(job, id));
    NW_MISUSE(job, "there is no option '%s'%s", nw_printable(job, name),
              nw_suggestion(job, name, taken));
}

/* `word` is the argument that getopt_long() stopped at. That function takes any start of a name,
 * which is refused here, since a script that used one would break when an option is added. */
static nw_option checked_option(const invocation *call, int code, const char *word) {
    nw_job *job = call->asked.job;
    nw_option id = option_with_code(code == LACKS_VALUE || code == NOT_UNDERSTOOD ? optopt : code);
    const char *name = nw_format(job, "%.*s", (int)strcspn(word, "="), word);
    if (id == NW_OPTION_COUNT || (word[1] == '-' && strcmp(name, nw_option_spelling(job, id)) != 0))
        reject_unknown(call, name);
    if (code == LACKS_VALUE)
        NW_MISUSE(job, "%s needs a value: %s", nw_option_spelling(job, id), nw_options[id].value);
    if (code == NOT_UNDERSTOOD)
        NW_MISUSE(job, "%s takes no value", nw_option_spelling(job, id));
    return id;
}

static const command_info *command_named(nw_request *asked, const char *name) {
    nw_names names = {0};
    for (int i = 0; commands[i].name; i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
        NW_PUSH(asked->job, names, commands[i].name);
    }
    NW_MISUSE(asked->job, "there is no command '%s'%s", nw_printable(asked->job, name),
              nw_suggestion(asked->job, name, names));
}

static void take_operand(invocation *call, const char *word) {
    nw_request *asked = &call->asked;
    if (!call->command)
        call->command = command_named(asked, word);
    else if (!call->command->subject)
        NW_MISUSE(asked->job, "%s takes no operand", call->command->name);
    else if (!asked->model)
        asked->model = word;
    else if (call->command->inputs)
        NW_PUSH(asked->job, asked->values[NW_OPTION_INPUT], word);
    else
        NW_MISUSE(asked->job, "%s takes only %s, so '%s' is one too many", call->command->name,
                  call->command->subject, nw_printable(asked->job, word));
}

static void read_arguments(invocation *call) {
    nw_request *asked = &call->asked;
    struct option named[NW_OPTION_COUNT + 1] = {0};
    int named_count = 0;
    nw_text letters = nw_text_new(asked->job);
    nw_text_print(&letters, "-:"); /* Operands come in order, and the messages are ours. */
    for (int id = 0; id < NW_OPTION_COUNT; id++) {
        const nw_option_info *option = &nw_options[id];
        if (option->letter)
            nw_text_print(&letters, "%c%s", option->letter, option->value ? ":" : "");
        if (option->name && option->takers & NW_FOR_COMMANDS)
            named[named_count++] =
                (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                FIRST_LONG_OPTION + id};
    }
    for (bool in_expect = false;;) { /* It takes the operands that follow it. */
        int position = optind;
        int code = getopt_long(call->argc, call->argv, letters.chars, named, NULL);
        if (code == -1)
            break;
        if (code != OPERAND) {
            nw_option id = checked_option(call, code, call->argv[position]);
            nw_give_option(asked, id, optarg);
            in_expect = id == NW_OPTION_EXPECT && asked->model;
        } else if (in_expect) {
            nw_give_option(asked, NW_OPTION_EXPECT, optarg);
        } else {
            take_operand(call, optarg);
        }
    }
    for (int i = optind; i < call->argc; i++) /* Those after "--". */
        take_operand(call, call->argv[i]);
}

void parse_arguments(invocation *call) {
    nw_request *asked = &call->asked;
    read_arguments(call);
    if (nw_has_option(asked, NW_OPTION_HELP) || nw_has_option(asked, NW_OPTION_VERSION))
        return;
    if (!call->command)
        NW_MISUSE(asked->job, "name a command, as in 'nnweld compile model.onnx'");
    if (!asked->model && takes_model(call->command))
        NW_MISUSE(asked->job, "name a model, as in 'nnweld %s model.onnx'", call->command->name);
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++)
        if (id != NW_OPTION_INPUT && nw_has_option(asked, id) &&
            !(nw_options[id].takers & call->command->taker))
            NW_MISUSE(asked->job, "%s is not an option of %s", nw_option_spelling(asked->job, id),
                      call->command->name);
}
