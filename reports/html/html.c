#include "reports/html/html.h"

#include "reports/html/pack.h"

/* From assets.S. */
extern const char html_template[], html_styles[], html_scripts[];

/* The page's own files take a fraction of the rest of the 10 MB. */
enum { MOST_RESULT_BYTES = 9000000 };

/* An import map that holds the scripts themselves, so that they stay separate modules inside one file. */
static char *import_map(void)
{
    json_auto_t *imports = json_object();
    for (const char *name = html_scripts; *name;) {
        const char *text = name + strlen(name) + 1;
        g_autofree char *specifier = g_strconcat("report/", name, NULL);
        g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
        json_object_set_new(imports, specifier, json_sprintf("data:text/javascript;charset=utf-8;base64,%s", encoded));
        name = text + strlen(text) + 1;
    }
    json_auto_t *map = json_pack("{sO}", "imports", imports);
    return json_dumps(map, JSON_INDENT(1));
}

void html_render(FILE *out, const struct result *result)
{
    g_autoptr(GString) packed = pack_result(result, MOST_RESULT_BYTES);
    g_autofree char *modules = import_map();
    /* The users' text cannot contain its own hash, and the same result still gives the same page. */
    g_autofree char *nonce = g_compute_checksum_for_string(G_CHECKSUM_SHA256, packed->str, (gssize)packed->len);

    g_autoptr(GString) page = g_string_new(html_template);
    g_string_replace(page, "{{nonce}}", nonce, 0);
    g_string_replace(page, "{{styles}}", html_styles, 1);
    g_string_replace(page, "{{modules}}", modules, 1);
    /* Last, so that nothing in it is taken for a placeholder. */
    g_string_replace(page, "{{result}}", packed->str, 1);
    fputs(page->str, out);
}
