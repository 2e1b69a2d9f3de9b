/* A text as trained judges compare it. */
#pragma once

/* Its folded words with a blank between them, for g_free. Texts with one key count as the same. */
char *bluff_wording_key(const char *text);
