/* stridescope run: traces a command and its children, analyses while they run, and reports. */
#include "cli/commands.h"
#include "cli/gate/output.h"
#include "cli/session/session.h"

enum { OPTION_TRACE = 0x100, OPTION_HALT, OPTION_OUTER };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct session *session = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = session->gate;
        return 0;
    case OPTION_TRACE:
        session->trace = *value ? value : NULL;
        return 0;
    case OPTION_OUTER:
        session->outer = value;
        return 0;
    case OPTION_HALT:
        session->halts = true;
        return 0;
    case ARGP_KEY_ARG:
        session->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the command to run, as in: stridescope run -- python train.py");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"trace", OPTION_TRACE, "DIR", 0, "Also keep the events in DIR, in place of an earlier trace"},
            {"halt", OPTION_HALT, NULL, 0,
             "Raise SIGTRAP before the first write that one operation shows to be an error"},
            {"outer-run", OPTION_OUTER, "DIR", OPTION_HIDDEN},
            {0},
        },
    .parser = parse_option,
    .args_doc = "[--] COMMAND [ARGUMENT...]",
    .doc = "Trace COMMAND and all its children, analyse, and report."
           "\vThe exit status is the command's own if it fails, 66 for findings, and 69 if there is no verdict.",
    .children = (const struct argp_child[]){{&gate_argp}, {0}},
};

int command_run(int argc, char **argv)
{
    g_autoptr(Gate) gate = gate_create();
    struct session session = {gate, .conclude = gate_conclude};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &session);
    g_autoptr(GError) error = NULL;
    g_autofree char *trace = session.trace ? output_expand(session.trace, &error) : NULL;
    session.trace = trace;
    return !error && gate_prepare(gate, &error) ? session_run(&session) : gate_complain(error);
}
