/* Pre-tokenizers, which cut a text into the words that are merged one by one. */
#include "tokenizer_steps.h"
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_STEPS = 16, MAX_PATTERN_BYTES = 4096 };

static const char byte_level_pattern[] =
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";

/* Digits asks Rust's own tables, which already have the numbers of Unicode 17. */
#define DIGIT "[\\p{N}\U00011DE0-\U00011DE9\U00016FF4-\U00016FF6]"

typedef struct {
    bool adds_space, marks_spaces, adds_only_first, keeps_only_matches;
    pcre2_code *pattern; /* Cuts on both sides of each match. NULL leaves a piece whole. */
} step;

struct bluff_splitter {
    step steps[MAX_STEPS];
    size_t step_count;
    bool is_byte_level;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    GString *spaced; /* One is enough, since only the last step adds a space. */
};

static bool compile(step *self, const char *pattern, bluff_error *err)
{
    if (strlen(pattern) > MAX_PATTERN_BYTES)
        return bluff_step_refuse("pre_tokenizer", "a pattern of over 4,096 bytes", err);
    g_autofree char *translated = bluff_pattern_translate(pattern, err);
    if (!translated)
        return false;
    int code;
    PCRE2_SIZE offset;
    self->pattern = pcre2_compile((PCRE2_SPTR)translated, PCRE2_ZERO_TERMINATED,
                                  PCRE2_UTF | PCRE2_UCP, &code, &offset, NULL);
    if (!self->pattern) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        return bluff_refuse(err, "pre_tokenizer: %s in the pattern %.300s; correct it", cause,
                            pattern);
    }
    /* Where this fails, matching is only slower. */
    pcre2_jit_compile(self->pattern, PCRE2_JIT_COMPLETE);
    return true;
}

static bool read_split(step *self, const cJSON *json, bluff_error *err)
{
    const char *pattern = bluff_json_text(bluff_json_get(json, "pattern"), "Regex");
    const char *behavior = bluff_json_text(json, "behavior");
    if (!pattern)
        return bluff_step_refuse("pre_tokenizer", "Split without a Regex pattern", err);
    bool inverts = bluff_json_flag(json, "invert", false);
    self->keeps_only_matches = inverts && g_strcmp0(behavior, "Removed") == 0;
    if (!self->keeps_only_matches && g_strcmp0(behavior, "Isolated") != 0)
        return bluff_step_refuse("pre_tokenizer: Split: behavior", behavior ? behavior : "null",
                                 err);
    if (!self->keeps_only_matches && inverts)
        return bluff_step_refuse("pre_tokenizer", "Split with invert", err);
    return compile(self, pattern, err);
}

static bool read_metaspace(step *self, const cJSON *json, bluff_error *err)
{
    if (g_strcmp0(bluff_json_text(json, "replacement"), BLUFF_SPACE_MARK) != 0)
        return bluff_step_refuse("pre_tokenizer", "Metaspace with another replacement", err);
    const char *scheme = bluff_step_prepend_scheme(json);
    self->marks_spaces = true;
    self->adds_space = !g_str_equal(scheme, "never");
    self->adds_only_first = g_str_equal(scheme, "first");
    return !bluff_json_flag(json, "split", true) ||
           compile(self, BLUFF_SPACE_MARK "[^" BLUFF_SPACE_MARK "]*", err);
}

static bool read_step(step *self, const cJSON *json, bool is_last, bluff_error *err)
{
    const char *type = bluff_step_type(json);
    if (g_str_equal(type, "Split"))
        return read_split(self, json, err);
    if (g_str_equal(type, "Digits"))
        return compile(self, bluff_json_flag(json, "individual_digits", false) ? DIGIT : DIGIT "+",
                       err);
    if (g_str_equal(type, "WhitespaceSplit")) {
        self->keeps_only_matches = true;
        return compile(self, "\\S+", err);
    }
    if (g_str_equal(type, "Metaspace") && is_last)
        return read_metaspace(self, json, err);
    if (!g_str_equal(type, "ByteLevel"))
        return bluff_step_refuse("pre_tokenizer", type, err);
    /* Later steps would see the characters that stand for bytes, and not the text. */
    if (!is_last)
        return bluff_step_refuse("pre_tokenizer", "a step after ByteLevel", err);
    self->adds_space = bluff_json_flag(json, "add_prefix_space", true);
    return !bluff_json_flag(json, "use_regex", true) || compile(self, byte_level_pattern, err);
}

static bool read_steps(bluff_splitter *self, const cJSON *json, bluff_error *err)
{
    g_autoptr(GPtrArray) steps = bluff_step_list(json, "pretokenizers");
    if (steps->len > MAX_STEPS)
        return bluff_step_refuse("pre_tokenizer", "a Sequence of over 16 steps", err);
    self->step_count = steps->len;
    for (size_t i = 0; i < steps->len; i++)
        if (!read_step(&self->steps[i], steps->pdata[i], i + 1 == steps->len, err))
            return false;
    self->is_byte_level =
        steps->len && g_str_equal(bluff_step_type(steps->pdata[steps->len - 1]), "ByteLevel");
    return steps->len < 2 || !self->steps[steps->len - 1].adds_only_first ||
           bluff_step_refuse("pre_tokenizer", "prepend_scheme \"first\" after another step", err);
}

bluff_splitter *bluff_splitter_read(const cJSON *json, bluff_error *err)
{
    g_autoptr(bluff_splitter) self = g_new0(bluff_splitter, 1);
    self->match = pcre2_match_data_create(1, NULL);
    self->limits = pcre2_match_context_create(NULL);
    self->spaced = g_string_new(NULL);
    return read_steps(self, json, err) ? g_steal_pointer(&self) : NULL;
}

bool bluff_splitter_is_byte_level(const bluff_splitter *self)
{
    return self->is_byte_level;
}

typedef struct {
    bluff_splitter *splitter;
    bool is_first;
    bluff_word_fn on_word;
    void *context;
    bluff_error *err;
} job;

static bool run_from(const job *self, size_t index, bluff_span piece);

static bool refuse_match(int code, bluff_error *err)
{
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    return bluff_refuse(err, "the tokenizer's pattern cannot split this text (%s); shorten it",
                        cause);
}

static bool cut_at_matches(const job *self, size_t index, bluff_span piece)
{
    const bluff_splitter *splitter = self->splitter;
    const PCRE2_SIZE *found = pcre2_get_ovector_pointer(splitter->match);
    bool keeps_gaps = !splitter->steps[index].keeps_only_matches;
    size_t done = 0;
    for (size_t from = 0; from < piece.size;) {
        int code = pcre2_match(splitter->steps[index].pattern, (PCRE2_SPTR)piece.text, piece.size,
                               from, PCRE2_NO_UTF_CHECK, splitter->match, splitter->limits);
        if (code == PCRE2_ERROR_NOMATCH)
            break;
        if (code < 0)
            return refuse_match(code, self->err);
        size_t start = found[0], end = found[1];
        if ((keeps_gaps &&
             !run_from(self, index + 1, (bluff_span){piece.text + done, start - done})) ||
            !run_from(self, index + 1, (bluff_span){piece.text + start, end - start}))
            return false;
        from = done = end;
        if (start == end && end < piece.size)
            from = g_utf8_next_char(piece.text + end) - piece.text;
    }
    return !keeps_gaps ||
           run_from(self, index + 1, (bluff_span){piece.text + done, piece.size - done});
}

static bluff_span mark_spaces(const job *self, const step *current, bluff_span piece)
{
    GString *marked = g_string_truncate(self->splitter->spaced, 0);
    bluff_append_marked(marked, piece);
    if (current->adds_space && (self->is_first || !current->adds_only_first) &&
        !g_str_has_prefix(marked->str, BLUFF_SPACE_MARK))
        g_string_prepend(marked, BLUFF_SPACE_MARK);
    return (bluff_span){marked->str, marked->len};
}

static bool run_from(const job *self, size_t index, bluff_span piece)
{
    if (!piece.size)
        return true;
    if (index == self->splitter->step_count) {
        self->on_word(piece, self->context);
        return true;
    }
    const step *current = &self->splitter->steps[index];
    if (current->marks_spaces) {
        piece = mark_spaces(self, current, piece);
    } else if (current->adds_space && piece.text[0] != ' ') {
        GString *spaced = g_string_assign(self->splitter->spaced, " ");
        g_string_append_len(spaced, piece.text, piece.size);
        piece = (bluff_span){spaced->str, spaced->len};
    }
    return current->pattern ? cut_at_matches(self, index, piece) : run_from(self, index + 1, piece);
}

bool bluff_splitter_run(bluff_splitter *self, bluff_span text, bool is_first, bluff_word_fn on_word,
                        void *context, bluff_error *err)
{
    /* Enough to back out of one run as long as the text, but not for a pattern that explodes. */
    pcre2_set_match_limit(self->limits, MIN(10000 + 32 * text.size, UINT32_MAX));
    return run_from(&(job){self, is_first, on_word, context, err}, 0, text);
}

void bluff_splitter_free(bluff_splitter *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->step_count; i++)
        pcre2_code_free(self->steps[i].pattern);
    pcre2_match_data_free(self->match);
    pcre2_match_context_free(self->limits);
    g_string_free(self->spaced, TRUE);
    g_free(self);
}
