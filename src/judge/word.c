/* Single words, for both the splitting of a reply and its standard spelling. */
#include "reply.h"

bool bluff_reply_is_among(const char *text, const char *choices)
{
    for (const char *at = choices;; at++) {
        const char *rest = text;
        for (; *rest && *rest == *at; at++)
            rest++;
        if (!*rest && (!*at || *at == '|' || *at == ' ' || *at == '?'))
            return true;
        while (*at && *at != '|' && *at != ' ')
            at++;
        if (*at != '|')
            return false;
    }
}

void bluff_word_respell(word *self, const char *text)
{
    size_t length = strlen(text);
    self->text = text;
    self->length = (int)MIN(length, INT_MAX / 2);
    self->known = bluff_lexicon_find(text);
    length -= length > 4 && text[length - 1] == 's' && g_ascii_isalpha(text[length - 2]);
    /* FNV-1a */
    self->key = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        self->key = (self->key ^ (unsigned char)text[i]) * 0x100000001b3;
}

bool bluff_reply_is_footnote(const char *start, const char *end)
{
    for (const char *at = start; at < end; at++)
        if (*at < '1' || *at > '5' || (at > start && *at <= at[-1]))
            return false;
    return true;
}
