#include "reports/html/html.h"

GString *html_render(const json_t *result)
{
    g_autofree char *json = json_dumps(result, JSON_INDENT(1));
    g_autofree char *text = g_markup_escape_text(json, -1);
    GString *page = g_string_new("<!doctype html><meta charset=utf-8><title>stridescope</title>");
    g_string_append_printf(page, "<pre>%s</pre>\n", text);
    return page;
}
