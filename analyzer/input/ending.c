#include "analyzer/input/ending.h"

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

#include "trace/error.h"

bool ending_keep(const char *folder, int status, bool is_halt, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/0-%d" ENDING_SUFFIX, folder, getpid());
    json_auto_t *note = json_pack("{si sb}", "exit_status", status, "halted", is_halt);
    g_autofree char *text = json_dumps(note, 0);
    if (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        return true;
    g_set_error(error, STRIDESCOPE_ERROR, ERROR_CANNOT_WRITE, "cannot write %s: %s", path, g_strerror(errno));
    return false;
}

bool ending_read(const char *path, json_t *ending)
{
    json_auto_t *note = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
    int status, is_halt;
    if (json_unpack(note, "{si sb}", "exit_status", &status, "halted", &is_halt) || status < 1 || status > UINT8_MAX)
        return false;
    json_object_update_new(ending,
                           json_pack("{si so*}", "exit_status", status, "halted", is_halt ? json_true() : NULL));
    return true;
}
