/* Writes JSON without white space. Jansson's own writer takes several times as long, since it guards every container
 * against cycles, and cannot be told to escape "<".
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

void json_text_append(GString *out, const json_t *value);
void json_text_number(GString *out, int64_t number);

/* The inside of a string, without its quotes. `for_html` also escapes what could end or upset a <script> element. */
void json_text_escape(GString *out, const char *text, size_t length, bool for_html);
