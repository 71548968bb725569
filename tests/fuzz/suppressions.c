/* A suppressions file, applied to one finding. */
#include "reports/result/json.h"
#include "tests/fuzz/support.h"

static const char RESULT[] =
    "{\"schema\": 1, \"processes\": [], \"findings\": [{\"rule\": \"overlap\", \"level\": \"error\", "
    "\"message\": \"m\", \"operation\": \"ss_copy\", \"count\": 1, \"fingerprint\": \"\", \"views\": [], "
    "\"location\": {\"file\": \"examples/shift_history.c\", \"line\": 13, \"function\": \"main\"}}]}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(SavedFile) path = fuzz_save("accepted.supp", data, size);
    g_autoptr(SavedFile) input = fuzz_save("result.json", RESULT, strlen(RESULT));
    g_autoptr(Result) result = json_load_result(input, NULL);
    fuzz_conclude(result, "--suppressions", path);
    return 0;
}
