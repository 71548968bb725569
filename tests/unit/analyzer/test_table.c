#include "tests/unit/analyzer/story.h"
#include "trace/records.h"

Test(table, an_unknown_optional_record_is_skipped)
{
    cr_assert_null(record_layouts[RECORD_KINDS - 1].name);
    struct tensor x = ZEROS(4, 4);
    RECORD(RECORD_KINDS - 1, 1, 2, 3);
    OPERATION("matmul", 0, WRITES(x), READS(x)), FINDS(overlap, ERROR);
    THE_END();
}

Test(table, the_schema_lists_the_rules)
{
    g_autofree char *schema = NULL;
    cr_assert(g_file_get_contents(RESULT_SCHEMA_PATH, &schema, NULL, NULL));
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        g_autofree char *quoted = g_strdup_printf("\"%s\"", rule_catalog[rule].name);
        cr_expect(strstr(schema, quoted), "docs/result.schema.json lacks %s", quoted);
    }
}
