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
static json_t *region(const json_t *frame)
{
    const char *source = text_of(frame, "source");
    json_int_t line = MAX(number_of(frame, "line"), 1);
    json_int_t indent = (json_int_t)strspn(source, " \t"), length = g_utf8_strlen(source, -1);
    json_t *snippet = length > indent ? json_pack("{ss}", "text", source + indent) : NULL;
    return json_pack("{sI sI sI sI so*}", "startLine", line, "startColumn", indent + 1, "endLine", line, "endColumn",
                     MAX(length, indent + 1) + 1, "snippet", snippet);
}

static json_t *location(const json_t *frame, const char *text)
{
    return json_pack("{s{so so} so*}", "physicalLocation", "artifactLocation", artifact(frame_path(frame)), "region",
                     region(frame), "message", *text ? message(text) : NULL);
}

/* Adds a related location, and a link to it to the message. */
static void relate(json_t *related, GString *text, const json_t *thing, const char *what)
{
    const json_t *frame = json_object_get(thing, "made_at");
    if (!*text_of(frame, "file"))
        return;
    g_autoptr(GString) description = g_string_new(NULL);
    struct page page = {description};
    say(&page, STYLE_PLAIN, "%s", what);
    if (json_object_get(thing, "sizes")) {
        say(&page, STYLE_PLAIN, ": ");
        say_layout(&page, thing);
    }
    json_t *entry = location(frame, description->str);
    size_t id = json_array_size(related) + 1;
    json_object_set_new(entry, "id", json_integer((json_int_t)id));
    json_array_append_new(related, entry);
    g_string_append_printf(text, "%s [%s](%zu)", id == 1 ? "\nSee the origin of" : ",", what, id);
}

static json_t *related_locations(const json_t *finding, GString *text)
{
    json_t *related = json_array();
    FOR_EACH(view, json_object_get(finding, "views")) {
        const char *role = text_of(view, "role");
        relate(related, text, view,
               g_str_equal(role, "write")  ? "the written view"
               : g_str_equal(role, "read") ? "the read view"
                                           : "the view");
    }
    FOR_EACH(storage, json_object_get(finding, "storages")) {
        relate(related, text, storage, "the storage");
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

static json_t *code_flows(const json_t *finding)
{
    json_auto_t *story = json_array(), *calls = json_array();
    FOR_EACH(step, json_object_get(finding, "story")) {
        json_array_append_new(
            story, json_pack("{so}", "location", location(json_object_get(step, "location"), text_of(step, "text"))));
    }
    FOR_EACH(frame, json_object_get(finding, "stack")) {
        if (flag_of(frame, "own") && json_array_size(calls) < MAX_FLOW_FRAMES)
            json_array_insert_new(calls, 0, json_pack("{so}", "location", location(frame, text_of(frame, "function"))));
    }
    json_t *flows = json_array();
    add_flow(flows, "What happened, in order", story);
    add_flow(flows, "Calls in your code, outermost first", calls);
    return flows;
}

static json_t *suppressions(const json_t *finding)
{
    const json_t *mark = json_object_get(finding, "suppressed");
    if (!mark)
        return json_array();
    return json_pack("[{ss ss}]", "kind", g_str_equal(text_of(mark, "by"), "file") ? "external" : "inSource",
                     "justification", text_of(mark, "reason"));
}

static json_t *sarif_result(const json_t *finding, bool has_baseline)
{
    const char *parts[] = {text_of(finding, "message"), text_of(json_object_get(finding, "witness"), "text"),
                           text_of(finding, "fix"), text_of(finding, "ignore_hint")};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!*parts[i])
            continue;
        g_string_append(text, text->len ? "\n" : "");
        append_literal(text, parts[i]);
        g_string_append(text, g_str_has_suffix(parts[i], ".") ? "" : ".");
    }
    json_t *related = related_locations(finding, text);
    const char *rule = text_of(finding, "rule"), *state = flag_of(finding, "baselined") ? "unchanged" : "new";

    json_t *entry = json_pack("{ss si ss s{ss} s[o] s{ss}}", "ruleId", rule, "ruleIndex", (int)rule_from_name(rule),
                              "level", text_of(finding, "level"), "message", "text", text->str, "locations",
                              location(json_object_get(finding, "location"), ""), "partialFingerprints",
                              "primaryLocationLineHash", text_of(finding, "fingerprint"));
    json_object_set(entry, "occurrenceCount", json_object_get(finding, "count"));
    json_object_set(entry, "rank", json_object_get(finding, "likelihood"));
    json_object_set_new(entry, "relatedLocations", related);
    json_object_set_new(entry, "codeFlows", code_flows(finding));
    json_object_set_new(entry, "suppressions", suppressions(finding));
    if (has_baseline)
        json_object_set_new(entry, "baselineState", json_string(state));
    return entry;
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

static json_t *invocation(const json_t *result)
{
    json_t *notifications = json_array();
    FOR_EACH(gap, verdict_gaps(result)) {
        notify(notifications, "error", json_string_value(gap));
    }
    FOR_EACH(entry, json_object_get(result, "unchecked")) {
        g_autoptr(GString) text = g_string_new("unchecked: ");
        explain_unchecked(&(struct page){text}, entry);
        notify(notifications, "warning", text->str);
    }
    if (length_of(result, "findings") > MAX_RESULTS) {
        g_autofree char *text = g_strdup_printf("Only the first %d of %zu findings are in this file.", MAX_RESULTS,
                                                length_of(result, "findings"));
        notify(notifications, "warning", text);
    }
    return json_pack("{sb so}", "executionSuccessful", json_array_size(verdict_gaps(result)) == 0,
                     "toolExecutionNotifications", notifications);
}

/* Results are written one by one, so that a large report never exists as a tree. */
GString *sarif_render(const json_t *result)
{
    json_auto_t *driver = tool(), *call = invocation(result);
    GString *out = g_string_new("{\"$schema\":\"https://json.schemastore.org/sarif-2.1.0.json\",\"version\":\"2.1.0\","
                                "\"runs\":[{\"columnKind\":\"unicodeCodePoints\",\n\"tool\":");
    json_text_append(out, driver);
    g_string_append(out, ",\n\"invocations\":[");
    json_text_append(out, call);
    g_string_append(out, "],\n\"results\":[");
    FOR_EACH(finding, json_object_get(result, "findings")) {
        if (finding_index == MAX_RESULTS)
            break;
        json_auto_t *entry = sarif_result(finding, json_object_get(result, "gone") != NULL);
        g_string_append(out, finding_index ? ",\n" : "\n");
        json_text_append(out, entry);
    }
    return g_string_append(out, "\n]}]}\n");
}
