/* A JSON result: as an input, as its own baseline, and as two shards. */
#include "reports/result/json.h"
#include "reports/result/merge.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(SavedFile) path = fuzz_save("result.json", data, size);
    json_auto_t *result = json_report_load(path, NULL);
    if (!result)
        return 0;
    g_autoptr(Merge) merge = merge_create();
    for (int i = 0; i < 2; i++) {
        json_auto_t *shard = json_deep_copy(result);
        merge_add(merge, shard, "shard");
    }
    fuzz_conclude(result, "--baseline", path);
    fuzz_conclude(merge_result(merge), "--all", NULL);
    return 0;
}
