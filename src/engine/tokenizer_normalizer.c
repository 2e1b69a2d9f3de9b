/* Normalisers, chiefly Unicode's composed form (NFC). g_utf8_normalize will not do: it takes
 * quadratic time, and knows marks that the `tokenizers` library, with Unicode 9, leaves alone. */
#include "tokenizer_steps.h"

/* Ranges that cover the marks and compositions from Unicode 10 to 16, and no earlier ones. */
static const gunichar too_new[][2] = {
    {0x7fd, 0x7fd},     {0x897, 0x8d3},     {0x9fe, 0x9fe},     {0xc3c, 0xc3c},
    {0xd3b, 0xd3c},     {0xeba, 0xeba},     {0x1715, 0x1715},   {0x1abf, 0x1aff},
    {0x1df6, 0x1dfa},   {0xa82c, 0xa82c},   {0x105c0, 0x105ff}, {0x10d00, 0x10fff},
    {0x11070, 0x11070}, {0x1133b, 0x1133b}, {0x11380, 0x113ff}, {0x1145e, 0x1145e},
    {0x11800, 0x11aaf}, {0x11d00, 0x1613f}, {0x16d40, 0x16fff}, {0x1e030, 0x1e7ff},
};

typedef struct {
    gunichar code;
    int combining_class;
} character;

static bool is_too_new(gunichar code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(too_new) && code >= too_new[i][0]; i++)
        if (code <= too_new[i][1])
            return true;
    return false;
}

static void append_decomposed(GArray *characters, gunichar code)
{
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH] = {code};
    bool is_known = !is_too_new(code);
    size_t count =
        is_known ? g_unichar_fully_decompose(code, FALSE, parts, G_N_ELEMENTS(parts)) : 1;
    for (size_t i = 0; i < count; i++) {
        character part = {parts[i], is_known ? g_unichar_combining_class(parts[i]) : 0};
        g_array_append_val(characters, part);
    }
}

static int compare_classes(const void *a, const void *b, void *unused)
{
    (void)unused;
    return ((const character *)a)->combining_class - ((const character *)b)->combining_class;
}

static void order_marks(character *all, size_t count)
{
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && all[end].combining_class;)
            end++;
        if (end - start < 2)
            continue;
        /* Marks of one class must keep their order, and GArray's sort is stable. */
        g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof *all);
        g_array_append_vals(marks, all + start, end - start);
        g_array_sort_with_data(marks, compare_classes, NULL);
        memcpy(all + start, marks->data, marks->len * sizeof *all);
    }
}

/* Composes in place, and returns how many characters are left. */
static size_t compose(character *all, size_t count)
{
    character *base = NULL, *end = all;
    for (size_t i = 0; i < count; i++) {
        bool reaches_base =
            base && (base == end - 1 || end[-1].combining_class < all[i].combining_class);
        gunichar both;
        if (reaches_base && g_unichar_compose(base->code, all[i].code, &both) &&
            !is_too_new(both)) {
            base->code = both;
            continue;
        }
        if (!all[i].combining_class)
            base = end;
        *end++ = all[i];
    }
    return end - all;
}

static bool is_ascii(bluff_span text)
{
    guchar bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.text[i];
    return bits < 0x80;
}

static bluff_span to_composed(bluff_span text, GString *buffer)
{
    g_autoptr(GArray) characters = g_array_sized_new(FALSE, FALSE, sizeof(character), text.size);
    for (const char *at = text.text; at < text.text + text.size; at = g_utf8_next_char(at))
        append_decomposed(characters, g_utf8_get_char(at));
    character *all = (character *)characters->data;
    order_marks(all, characters->len);
    g_string_truncate(buffer, 0);
    for (size_t i = 0, count = compose(all, characters->len); i < count; i++)
        g_string_append_unichar(buffer, all[i].code);
    return (bluff_span){buffer->str, buffer->len};
}

void bluff_append_marked(GString *out, bluff_span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.text[i] == ' ')
            g_string_append(out, BLUFF_SPACE_MARK);
        else
            g_string_append_c(out, text.text[i]);
}

bluff_span bluff_normalizer_apply(const bluff_normalizer *self, bluff_span text, GString *buffer)
{
    if (self->charsmap)
        return bluff_charsmap_apply(self->charsmap, text, buffer);
    if (self->composes && !is_ascii(text))
        return to_composed(text, buffer);
    if (!self->marks_spaces || !text.size)
        return text;
    bluff_append_marked(g_string_assign(buffer, self->prepends_mark ? BLUFF_SPACE_MARK : ""), text);
    return (bluff_span){buffer->str, buffer->len};
}

/* Reads the steps that it knows, and returns how many those are. */
static size_t read_known(bluff_normalizer *self, const GPtrArray *steps)
{
    size_t count = 0;
    while (count < steps->len && g_str_equal(bluff_step_type(steps->pdata[count]), "NFC"))
        count++;
    self->composes = count > 0;
    if (self->composes || !steps->len)
        return count;
    self->prepends_mark =
        g_str_equal(bluff_step_type(steps->pdata[0]), "Prepend") &&
        g_strcmp0(bluff_json_text(steps->pdata[0], "prepend"), BLUFF_SPACE_MARK) == 0;
    count = self->prepends_mark;
    self->marks_spaces =
        count < steps->len && bluff_step_replaces(steps->pdata[count], " ", BLUFF_SPACE_MARK);
    return self->marks_spaces ? count + 1 : 0;
}

bool bluff_normalizer_read(bluff_normalizer *self, const cJSON *json, bluff_error *err)
{
    g_autoptr(GPtrArray) steps = bluff_step_list(json, "normalizers");
    if (steps->len == 1 && g_str_equal(bluff_step_type(steps->pdata[0]), "Precompiled")) {
        self->charsmap =
            bluff_charsmap_read(bluff_json_text(steps->pdata[0], "precompiled_charsmap"), err);
        return self->charsmap != NULL;
    }
    size_t known = read_known(self, steps);
    return known == steps->len ||
           bluff_step_refuse("normalizer", bluff_step_type(steps->pdata[known]), err);
}
