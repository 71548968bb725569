#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <string.h>

#include "analyzer/symbols/symbols.h"

static const char *const unoptimised[] = {"gcc-O0", "clang-O0", NULL};
static const char *const optimised[] = {"gcc-O2",   "gcc-dwarf4",   "gcc-split",     "gcc-lto",          "gcc-no-id",
                                        "clang-O2", "clang-dwarf4", "gcc-O2-linked", "gcc-no-id-linked", NULL};

/* A frame to expect. `mark` is the comment on its line; without one, the frame must claim no line. */
struct place {
    const char *function, *file, *mark;
};

#define PLACES(...) ((const struct place[]){__VA_ARGS__, {0}})
#define CALL(function, file)                 \
    {                                        \
        function, file, function " calls */" \
    }
#define MAIN(scene)                                   \
    {                                                 \
        "main", "scenes.c", "main calls " scene " */" \
    }
#define PROBE   \
    {           \
        "probe" \
    }

static char *output_of(const char *const *command)
{
    char *output = NULL;
    int status;
    cr_assert(
        g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, &status, NULL));
    cr_assert_eq(status, 0, "%s failed", command[0]);
    return output;
}

static const char *read_build_id(const char *path)
{
    g_autofree char *notes = output_of((const char *[]){"env", "LC_ALL=C", "readelf", "-nW", path, NULL});
    const char *label = strstr(notes, "Build ID: ");
    if (!label)
        return "";
    const char *digits = label + strlen("Build ID: ");
    g_autofree char *id = g_strndup(digits, strspn(digits, "0123456789abcdef"));
    return g_intern_string(id);
}

static const char *build_id_of(const char *path)
{
    static GData *known;
    if (!g_datalist_get_data(&known, path))
        g_datalist_set_data(&known, path, (void *)read_build_id(path));
    return g_datalist_get_data(&known, path);
}

static GArray *record(const char *program, const char *scene)
{
    g_autofree char *path = g_build_filename(PROGRAMS, program, NULL);
    g_autofree char *output = output_of((const char *[]){path, scene, NULL});
    g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(struct native_address));
    for (char **line = lines; *line; line++) {
        char *end;
        struct native_address entry = {.address = g_ascii_strtoull(*line, &end, 16)};
        entry.module = g_intern_string(end + 1);
        entry.build_id = build_id_of(entry.module);
        g_array_append_val(stack, entry);
    }
    return stack;
}

static GArray *resolve(const GArray *stack)
{
    struct symbols *symbols = symbols_create();
    GArray *frames = symbols_resolve(symbols, (const void *)stack->data, stack->len);
    symbols_destroy(symbols);
    return frames;
}

static int line_of(const char *path, const char *mark)
{
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL));
    const char *found = strstr(text, mark);
    cr_assert(found, "%s is not in %s", mark, path);
    int line = 1;
    for (const char *c = text; c < found; c++)
        line += *c == '\n';
    return line;
}

/* The innermost frames must be `places`, of which only the first may lack a function. */
static void expect_frames(const char *label, const GArray *frames, const struct place *places)
{
    for (guint i = 0; i == 0 || places[i].function; i++) {
        cr_assert_lt(i, frames->len);
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
        g_autofree char *source = places[i].file ? g_build_filename(SOURCES, places[i].file, NULL) : NULL;
        g_autofree char *file = source ? realpath(source, NULL) : NULL;
        int line = places[i].mark ? line_of(file, places[i].mark) : 0;
        g_autofree char *got = g_strdup_printf("%s %s:%d", frame->function ?: "?", frame->file ?: "?", frame->line);
        g_autofree char *wanted = g_strdup_printf("%s %s:%d", places[i].function ?: "?", file ?: "?", line);
        cr_expect_str_eq(got, wanted, "%s, frame %u: got %s, wanted %s", label, i, got, wanted);
        cr_expect_not(frame->module_changed);
    }
}

/* `skipped` innermost addresses are left out, as the tracer leaves out its own. */
static void expect_scene(const char *const *programs, const char *scene, guint skipped, const struct place *places)
{
    for (; *programs; programs++) {
        g_autoptr(GArray) stack = g_array_remove_range(record(*programs, scene), 0, skipped);
        g_autoptr(GArray) frames = resolve(stack);
        expect_frames(*programs, frames, places);
    }
}

static void expect_in_every_build(const char *scene, guint skipped, const struct place *places)
{
    expect_scene(unoptimised, scene, skipped, places);
    expect_scene(optimised, scene, skipped, places);
}

Test(symbols, a_return_address_gives_the_line_of_its_call)
{
    expect_in_every_build("plain", 0, PLACES(PROBE, CALL("plain", "scenes.c"), MAIN("plain")));
}

Test(symbols, inlined_calls_are_frames)
{
    expect_in_every_build("inlining", 0,
                          PLACES(PROBE, CALL("inlined_inner", "inlined.h"), CALL("inlined_outer", "scenes.c"),
                                 CALL("inlining", "scenes.c"), MAIN("inlining")));
}

Test(symbols, cxx_names_are_demangled)
{
    const char *const programs[] = {"gcc-O0", "gcc-O2", "clang-O0", "clang-O2", NULL};
    expect_scene(
        programs, "cxx", 0,
        PLACES(PROBE, CALL("shapes::Ring<int>::shift(int)", "names.cpp"), CALL("in_cxx", "names.cpp"), MAIN("cxx")));
}

Test(tail_calls, one_is_recovered)
{
    expect_in_every_build("tail", 0, PLACES(PROBE, CALL("tail", "scenes.c"), MAIN("tail")));
}

Test(tail_calls, a_chain_is_followed_across_units)
{
    expect_in_every_build("chain", 0,
                          PLACES(PROBE, CALL("tail", "other_unit.c"), CALL("in_other_unit", "other_unit.c"),
                                 CALL("chain", "scenes.c"), MAIN("chain")));
}

Test(tail_calls, the_callee_picks_the_branch)
{
    expect_in_every_build("branch", 0, PLACES(PROBE, CALL("branch", "scenes.c"), MAIN("branch")));
}

Test(tail_calls, a_stripped_library_may_add_its_own)
{
    expect_in_every_build("forwarded", 0, PLACES({NULL}, CALL("forwarded", "scenes.c"), MAIN("forwarded")));
}

Test(tail_calls, several_routes_give_no_line)
{
    expect_scene(optimised, "either", 0, PLACES(PROBE, {"either", "scenes.c"}, MAIN("either")));
}

Test(tail_calls, a_call_through_a_pointer_is_never_ruled_out)
{
    expect_scene(optimised, "maybe_pointer", 0, PLACES(PROBE, {"maybe_pointer", "scenes.c"}, MAIN("maybe_pointer")));
}

Test(tail_calls, an_unknown_callee_takes_the_only_way_out)
{
    expect_in_every_build("tail", 1, PLACES(CALL("tail", "scenes.c"), MAIN("tail")));
    expect_in_every_build("plain", 1, PLACES(CALL("plain", "scenes.c"), MAIN("plain")));
}

Test(tail_calls, an_unknown_callee_picks_no_branch)
{
    expect_scene(optimised, "branch", 1, PLACES({"branch", "scenes.c"}, MAIN("branch")));
}

Test(symbols, a_symbol_table_gives_functions_without_lines)
{
    expect_scene((const char *[]){"no-debug", NULL}, "plain", 0, PLACES(PROBE, {"plain"}, {"main"}));
}

Test(symbols, a_stripped_program_names_only_what_it_exports)
{
    expect_scene((const char *[]){"stripped", NULL}, "plain", 1, PLACES({NULL}, {"main"}));
}

Test(symbols, system_debug_files_are_found_by_build_id)
{
    g_autoptr(GArray) stack = record("gcc-O2", "callback");
    g_autoptr(GArray) frames = resolve(stack);
    const struct source_frame *in_libc = &g_array_index(frames, struct source_frame, 2);
    cr_assert(in_libc->file, "no debug information for the C library: install libc6-dbg");
    cr_expect(g_str_has_suffix(in_libc->file, "sort.c"), "%s", in_libc->file);
    cr_expect_gt(in_libc->line, 0);
}

static void copy_program(const char *name, const char *destination)
{
    g_autofree char *source = g_build_filename(PROGRAMS, name, NULL);
    g_free(output_of((const char *[]){"cp", source, destination, NULL}));
}

Test(symbols, the_debug_file_of_another_build_is_not_read)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *program = g_build_filename(folder, "program", NULL);
    g_autofree char *debug_file = g_build_filename(folder, "gcc-no-id.debug", NULL);
    copy_program("gcc-no-id-linked", program);
    g_autoptr(GArray) stack = g_array_remove_index(record("gcc-no-id-linked", "plain"), 0);
    g_array_index(stack, struct native_address, 0).module = program;

    copy_program("gcc-no-id.debug", debug_file);
    g_autoptr(GArray) matching = resolve(stack);
    expect_frames("matching", matching, PLACES(CALL("plain", "scenes.c")));

    copy_program("gcc-no-id", debug_file);
    g_autoptr(GArray) other = resolve(stack);
    expect_frames("other", other, PLACES({NULL}));

    cr_expect(g_remove(debug_file) == 0 && g_remove(program) == 0 && g_rmdir(folder) == 0);
}

Test(symbols, a_changed_module_is_flagged_and_not_read)
{
    const char *const replacements[] = {PROGRAMS "/gcc-O0", PROGRAMS "/gone", SOURCES "/scenes.c", PROGRAMS};
    g_autoptr(GArray) stack = record("gcc-O2", "plain");
    struct native_address *entry = &g_array_index(stack, struct native_address, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++) {
        entry->module = replacements[i];
        g_autoptr(GArray) frames = resolve(stack);
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, 1);
        cr_expect(frame->module_changed && !frame->function && !frame->file, "%s", replacements[i]);
        cr_expect_str_eq(frame->module, replacements[i]);
        cr_expect_eq(frame->address, entry->address);
    }
}

Test(symbols, one_address_may_follow_different_callees)
{
    g_autoptr(GArray) stack = record("gcc-O2", "branch");
    const struct native_address *addresses = (const void *)stack->data;
    struct symbols *symbols = symbols_create();
    for (int round = 0; round < 2; round++) {
        g_autoptr(GArray) known = symbols_resolve(symbols, addresses, 2);
        expect_frames("known", known, PLACES(PROBE, CALL("branch", "scenes.c"), MAIN("branch")));
        g_autoptr(GArray) unknown = symbols_resolve(symbols, addresses + 1, 1);
        expect_frames("unknown", unknown, PLACES({"branch", "scenes.c"}, MAIN("branch")));
    }
    symbols_destroy(symbols);
}
