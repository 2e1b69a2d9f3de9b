/* The quick readings of a line agree with the plain ones: with GLib's on UTF-8, with cJSON's on the
 * text, and with words.h on the words. */
#include "bluff/corpus.h"
#include "bluff/json.h"
#include "bluff/words.h"
#include "corpus/record.h"
#include "corpus/word_keys.h"
#include "fuzz.h"

static void check_words(const char *text)
{
    g_auto(word_keys) quick = {0};
    word_keys_read(&quick, text);
    g_autoptr(GString) word = g_string_new(NULL);
    size_t count = 0;
    for (; bluff_words_next(&text, word); count++)
        g_assert_true(count < quick.count && quick.keys[count] == key_of_folded(word));
    g_assert_true(count == quick.count);
}

static void check_text(char *line, size_t size)
{
    bluff_error err;
    /* cJSON takes any control character for a blank. */
    bool is_strict = !g_regex_match_simple("[\\x01-\\x1f]|^\\x{feff}", line, 0, 0);
    g_autoptr(cJSON) json = is_strict ? bluff_json_parse(line, size, "line", 1, &err) : NULL;
    const char *expected = bluff_json_text(json, "text");
    char *text;
    const char *fault = record_find_text(line, &text, &size);
    g_assert_true(fault || (strlen(text) == size && g_utf8_validate(text, -1, NULL)));
    if (expected && !bluff_json_repeated_key(json))
        g_assert_true(!fault && g_str_equal(text, expected));
    if (json && !expected && !bluff_json_repeated_key(json))
        g_assert_true(fault || (!size && !bluff_json_get(json, "text")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *line = memcpy(g_malloc0(size + BLUFF_DOCUMENT_PADDING), data, size);
    bool is_valid = g_utf8_validate_len(line, size, NULL);
    g_assert_true(record_mend(line, size) != is_valid && g_utf8_validate_len(line, size, NULL));
    check_words(line);
    check_text(line, size);
    return 0;
}
