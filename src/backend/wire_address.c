/* Where requests go, and their headers. */
#include "wire.h"

char *wire_address(const wire *self, const char *base_url)
{
    const char *ending = self->model->dialect->path, *root = self->model->dialect->root;
    const char *query = base_url + strcspn(base_url, "?#");
    GString *url = g_string_new_len(base_url, query - base_url);
    while (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    /* People give the host alone, the API's root, or the whole address. */
    bool lacks_root =
        !g_regex_match_simple("//.*/", url->str, 0, 0) || (root && !strstr(url->str, root));
    if (!g_str_has_suffix(url->str, ending))
        g_string_append(g_string_append(url, lacks_root ? "/v1" : ""), ending);
    return g_string_free(g_string_append(url, query), FALSE);
}

char **wire_headers(const wire *self, const char *key)
{
    const bluff_dialect *dialect = self->model->dialect;
    /* Azure takes an Entra token, which is a JWT, as a bearer. */
    bool is_azure_key = key && wire_is(self, "azure") && !g_str_has_prefix(key, "eyJ");
    const char *label = dialect->key_header ? dialect->key_header
                        : is_azure_key      ? "api-key: "
                                            : "Authorization: Bearer ";
    g_autofree char *credentials = key ? g_strconcat(label, key, NULL) : NULL;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_strv_builder_add(lines, "Content-Type: application/json");
    if (dialect->version_header)
        g_strv_builder_add(lines, dialect->version_header);
    if (credentials)
        g_strv_builder_add(lines, credentials);
    return g_strv_builder_end(lines);
}
