/* Decoders: how the names of tokens spell text, and what is then done to the whole text. */
#include "tokenizer_steps.h"

static bool is_strip_of_one_blank(const cJSON *step)
{
    return g_str_equal(bluff_step_type(step), "Strip") &&
           g_strcmp0(bluff_json_text(step, "content"), " ") == 0 &&
           bluff_json_number(step, "start", 0) == 1 && bluff_json_number(step, "stop", 0) == 0;
}

/* Reads the steps that it knows, and returns how many those are. */
static size_t read_known(bluff_decoder *self, const GPtrArray *steps)
{
    const cJSON *const *step = (const cJSON *const *)steps->pdata;
    const char *type = steps->len ? bluff_step_type(step[0]) : "";
    if (g_str_equal(type, BLUFF_SUBWORDS)) {
        self->spelling = BLUFF_SPELLS_SUBWORDS;
        return 1;
    }
    if (g_str_equal(type, "Metaspace") &&
        g_strcmp0(bluff_json_text(step[0], "replacement"), BLUFF_SPACE_MARK) == 0) {
        self->spelling = BLUFF_SPELLS_PIECES;
        self->strips_blank = !g_str_equal(bluff_step_prepend_scheme(step[0]), "never");
        return 1;
    }
    if (steps->len < 3 || !bluff_step_replaces(step[0], BLUFF_SPACE_MARK, " ") ||
        !g_str_equal(bluff_step_type(step[1]), "ByteFallback") ||
        !g_str_equal(bluff_step_type(step[2]), "Fuse"))
        return g_str_equal(type, "ByteLevel");
    self->spelling = BLUFF_SPELLS_PIECES;
    self->has_byte_tokens = true;
    self->strips_blank = steps->len > 3 && is_strip_of_one_blank(step[3]);
    return 3 + self->strips_blank;
}

bool bluff_decoder_read(bluff_decoder *self, const cJSON *json, bluff_error *err)
{
    g_autoptr(GPtrArray) steps = bluff_step_list(json, "decoders");
    size_t known = read_known(self, steps);
    return known == steps->len ||
           bluff_step_refuse("decoder", bluff_step_type(steps->pdata[known]), err);
}

void bluff_decoder_spell(const bluff_decoder *self, const char *name, GString *bytes)
{
    g_string_assign(bytes, name);
    if (self->spelling == BLUFF_SPELLS_SUBWORDS && g_str_has_suffix(name, "@@"))
        g_string_truncate(bytes, bytes->len - 2);
    else if (self->spelling == BLUFF_SPELLS_SUBWORDS)
        g_string_append_c(bytes, ' ');
    else if (self->has_byte_tokens && bytes->len == 6 && g_str_has_prefix(name, "<0x") &&
             g_ascii_isxdigit(name[3]) && g_ascii_isxdigit(name[4]) && name[5] == '>')
        g_string_append_c(g_string_truncate(bytes, 0), g_ascii_strtoull(name + 3, NULL, 16));
    else if (self->spelling == BLUFF_SPELLS_PIECES)
        g_string_replace(bytes, BLUFF_SPACE_MARK, " ", 0);
}

void bluff_decoder_tidy(const bluff_decoder *self, GString *text)
{
    static const char *const clean_ups[][2] = {
        {" .", "."},     {" ?", "?"},   {" !", "!"},   {" ,", ","},     {" ' ", "'"},
        {" n't", "n't"}, {" 'm", "'m"}, {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
    };
    if (self->strips_blank && text->str[0] == ' ')
        g_string_erase(text, 0, 1);
    if (self->spelling == BLUFF_SPELLS_SUBWORDS && g_str_has_suffix(text->str, " "))
        g_string_truncate(text, text->len - 1);
    for (size_t i = 0; self->cleans_up && i < G_N_ELEMENTS(clean_ups); i++)
        g_string_replace(text, clean_ups[i][0], clean_ups[i][1], 0);
}
