#include "reports/formats/sarif.h"

#include "reports/formats/explain.h"
#include "reports/gate/verdict.h"
#include "reports/result/json.h"

/* GitHub rejects a run with more results. */
enum { MAX_RESULTS = 25000, MAX_FLOW_FRAMES = 10 };

/* In a message, braces mark placeholders and "[text](target)" a link; in users' text they must do neither. */
static void append_literal(GString *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            g_string_append_c(out, *text);
        if (text[0] == ']' && text[1] == '(')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static json_t *message(const char *text)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    append_literal(literal, text);
    return json_pack("{ss}", "text", literal->str);
}

static json_t *artifact(const char *path)
{
    g_autofree char *uri = g_uri_escape_string(*path ? path : "<unknown>", "/", false);
    if (g_path_is_absolute(path))
        return json_pack("{ss+}", "uri", "file://", uri);
    return json_pack("{ss ss}", "uri", uri, "uriBaseId", "%SRCROOT%");
}

/* GitHub needs a region even for a binary, which gets line 1. */
static json_t *region(const struct location *frame)
{
    const char *source = frame->source;
    json_int_t line = MAX(frame->line, 1);
    json_int_t indent = (json_int_t)strspn(source, " \t"), length = g_utf8_strlen(source, -1);
    json_t *snippet = length > indent ? json_pack("{ss}", "text", source + indent) : NULL;
    return json_pack("{sI sI sI sI so*}", "startLine", line, "startColumn", indent + 1, "endLine", line, "endColumn",
                     MAX(length, indent + 1) + 1, "snippet", snippet);
}

static json_t *location(const struct location *frame, const char *text)
{
    return json_pack("{s{so so} so*}", "physicalLocation", "artifactLocation", artifact(location_path(frame)), "region",
                     region(frame), "message", *text ? message(text) : NULL);
}

/* Adds a related location, and a link to it to the message. `view` may be NULL. */
static void relate(json_t *related, GString *text, const struct location *frame, const char *what,
                   const struct finding_view *view)
{
    if (!*frame->file)
        return;
    g_autoptr(GString) description = g_string_new(what);
    if (view)
        say_layout(&(struct page){g_string_append(description, ": ")}, view);
    json_t *entry = location(frame, description->str);
    size_t id = json_array_size(related) + 1;
    json_object_set_new(entry, "id", json_integer((json_int_t)id));
    json_array_append_new(related, entry);
    g_string_append_printf(text, "%s [%s](%zu)", id == 1 ? "\nSee the origin of" : ",", what, id);
}

static json_t *related_locations(const struct finding *finding, GString *text)
{
    json_t *related = json_array();
    relate(related, text, finding->id.inside, "the operation in the dependency", NULL);
    EACH(const struct finding_view, view, finding->views) {
        const char *what = g_str_equal(view->role, "write")  ? "the written view"
                           : g_str_equal(view->role, "read") ? "the read view"
                                                             : "the view";
        relate(related, text, view->origin.location, what, view);
    }
    EACH(const struct finding_storage, storage, finding->storages) {
        relate(related, text, storage->origin.location, "the storage", NULL);
    }
    if (json_array_size(related))
        g_string_append_c(text, '.');
    return related;
}

static void add_flow(json_t *flows, const char *title, json_t *steps)
{
    if (json_array_size(steps) > 1)
        json_array_append_new(flows,
                              json_pack("{so s[{sO}]}", "message", message(title), "threadFlows", "locations", steps));
}

static json_t *code_flows(const struct finding *finding)
{
    json_auto_t *story = json_array(), *calls = json_array();
    EACH(const struct story_step, step, finding->story) {
        json_array_append_new(story, json_pack("{so}", "location", location(step->location, step->text)));
    }
    EACH_FRAME(at, finding->stack) {
        const struct location *frame = at->frame;
        if (frame->is_own && json_array_size(calls) < MAX_FLOW_FRAMES)
            json_array_insert_new(calls, 0, json_pack("{so}", "location", location(frame, frame->function)));
    }
    json_t *flows = json_array();
    add_flow(flows, "What happened, in order", story);
    add_flow(flows, "Calls in your code, outermost first", calls);
    return flows;
}

static json_t *suppressions(const struct suppression_mark *mark)
{
    if (!*mark->by)
        return json_array();
    return json_pack("[{ss ss}]", "kind", g_str_equal(mark->by, "file") ? "external" : "inSource", "justification",
                     mark->reason);
}

/* The fingerprint has a key of our own: GitHub computes primaryLocationLineHash itself, and warns if ours differs. */
static json_t *sarif_result(const struct finding *finding, bool has_baseline)
{
    const char *parts[] = {finding->message, finding->witness.text, finding->advice, finding->ignore_hint};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!*parts[i])
            continue;
        g_string_append(text, text->len ? "\n" : "");
        append_literal(text, parts[i]);
        g_string_append(text, g_str_has_suffix(parts[i], ".") ? "" : ".");
    }
    json_t *related = related_locations(finding, text);
    const char *state = finding->acceptance.is_baselined ? "unchanged" : "new";
    return json_pack("{ss si ss s{ss} s[o] s{ss} sI sI so so so ss*}", "ruleId", finding->id.rule, "ruleIndex",
                     (int)rule_from_name(finding->id.rule), "level", level_name(finding->level), "message", "text",
                     text->str, "locations", location(finding->id.location, ""), "partialFingerprints",
                     "stridescope/v2", finding->fingerprint, "occurrenceCount", (json_int_t)finding->count, "rank",
                     (json_int_t)finding->likelihood, "relatedLocations", related, "codeFlows", code_flows(finding),
                     "suppressions", suppressions(&finding->acceptance.suppressed), "baselineState",
                     has_baseline ? state : NULL);
}

static json_t *tool(void)
{
    json_t *rules = json_array();
    for (const struct rule_info *rule = rule_catalog; rule < rule_catalog + RULE_COUNT; rule++) {
        g_autofree char *full = g_strjoin(" ", rule->summary, rule->advice, NULL);
        json_array_append_new(rules, json_pack("{ss s{ss} s{ss} s{ss ss} s{ss} s{s[s]}}", "id", rule->name,
                                               "shortDescription", "text", rule->summary, "fullDescription", "text",
                                               full, "help", "text", full, "markdown", full, "defaultConfiguration",
                                               "level", level_name(rule->level), "properties", "tags", "correctness"));
    }
    return json_pack("{s{ss ss so}}", "driver", "name", "stridescope", "semanticVersion", STRIDESCOPE_VERSION, "rules",
                     rules);
}

static void notify(json_t *notifications, const char *level, const char *text)
{
    json_array_append_new(notifications, json_pack("{ss so}", "level", level, "message", message(text)));
}

static json_t *invocation(const struct result *result)
{
    json_t *notifications = json_array();
    FOR_EACH(gap, verdict_gaps(result)) {
        notify(notifications, "error", json_string_value(gap));
    }
    EACH_FINDING(place, result->unchecked) {
        g_autoptr(GString) text = g_string_new(NULL);
        explain_briefly(&(struct page){text}, place);
        notify(notifications, place->fails ? "error" : "note", g_strchomp(text->str));
    }
    if (result->findings->len > MAX_RESULTS) {
        g_autofree char *text =
            g_strdup_printf("Only the first %d of %u findings are in this file.", MAX_RESULTS, result->findings->len);
        notify(notifications, "warning", text);
    }
    return json_pack("{sb so}", "executionSuccessful", json_array_size(verdict_gaps(result)) == 0,
                     "toolExecutionNotifications", notifications);
}

/* Results are written one by one, so that a large report never exists as a tree. */
void sarif_render(FILE *out, const struct result *result)
{
    json_auto_t *driver = tool(), *call = invocation(result);
    json_put(out,
             "{\"$schema\":\"https://json.schemastore.org/sarif-2.1.0.json\",\"version\":\"2.1.0\","
             "\"runs\":[{\"columnKind\":\"unicodeCodePoints\",\n\"tool\":",
             driver);
    json_put(out, ",\n\"invocations\":[", call);
    fputs("],\n\"results\":[", out);
    for (size_t i = 0; i < MIN(result->findings->len, MAX_RESULTS); i++) {
        json_auto_t *entry =
            sarif_result(result->findings->pdata[i], json_object_get(result->document, "gone") != NULL);
        json_put(out, i ? ",\n" : "\n", entry);
    }
    fputs("\n]}]}\n", out);
}
