/* A suppressions file, applied to one finding. */
#include "tests/fuzz/support.h"

static const char RESULT[] =
    "{\"schema\": 1, \"processes\": [], \"findings\": [{\"rule\": \"overlap\", \"level\": \"error\", "
    "\"message\": \"m\", \"operation\": \"ss_copy\", \"count\": 1, \"fingerprint\": \"\", \"views\": [], "
    "\"location\": {\"file\": \"examples/shift_history.c\", \"line\": 13, \"function\": \"main\"}}]}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(SavedFile) path = fuzz_save("accepted.supp", data, size);
    json_auto_t *result = json_loads(RESULT, 0, NULL);
    fuzz_conclude(result, "--suppressions", path);
    return 0;
}
