/* A JSON result: as an input, as its own baseline, and as two shards. */
#include "reports/result/json.h"
#include "reports/result/merge.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(SavedFile) path = fuzz_save("result.json", data, size);
    g_autoptr(Result) result = json_load_result(path, NULL);
    if (!result)
        return 0;
    g_autoptr(Result) merged = result_create();
    g_autoptr(Merge) merge = merge_create(merged);
    for (int i = 0; i < 2; i++) {
        g_autoptr(Result) shard = json_load_result(path, NULL);
        merge_add(merge, shard);
    }
    fuzz_conclude(result, "--baseline", path);
    fuzz_conclude(merged, "--all", NULL);
    return 0;
}
