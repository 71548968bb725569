/* A stridescope.conf. It is only read: the reports that it names are not written. */
#include "cli/gate/settings.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(SavedFile) path = fuzz_save("stridescope.conf", data, size);
    struct settings settings = {.values[SETTING_FILE] = g_strdupv((char *[]){path, NULL})};
    if (settings_complete(&settings, NULL)) {
        struct project project = {settings_get(&settings, SETTING_ROOT), settings.values[SETTING_OWN],
                                  settings.values[SETTING_FRAMEWORK]};
        g_autofree char *file = g_build_filename(project.root, "src/model.py", NULL);
        project_owns(&project, file);
    }
    settings_clear(&settings);
    return 0;
}
