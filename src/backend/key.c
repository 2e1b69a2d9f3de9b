#include "key.h"
#include "wire.h"

char *key_read(const bluff_model *model, bluff_error *err)
{
    const char *variable = wire_key_variable(model), *value = variable ? g_getenv(variable) : NULL;
    /* A key that was pasted, or read from a file, often ends in a newline. */
    g_autofree char *key = g_strstrip(g_strdup(value ? value : ""));
    if (variable && !*key)
        bluff_error_set(
            err, BLUFF_BAD_INPUT,
            "%s is not set on %s; export the API key there (`mpirun -x %s` passes it on)", variable,
            g_get_host_name(), variable);
    else if (!g_regex_match_simple("^[!-~]*\\z", key, G_REGEX_RAW, 0))
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s has a blank or another odd character in it; set it to the key alone",
                        variable);
    else
        return g_steal_pointer(&key);
    return NULL;
}

bool bluff_backend_check_key(const bluff_model *model, bluff_error *err)
{
    g_autofree char *key = key_read(model, err);
    return key != NULL;
}

bool key_scrub(const char *key, GString *text)
{
    /* Shorter ones are stand-ins such as "EMPTY" or "ollama", which an answer may well contain. */
    enum { SHORTEST_SECRET = 8 };
    return key && strlen(key) >= SHORTEST_SECRET && g_string_replace(text, key, "[key]", 0) > 0;
}
