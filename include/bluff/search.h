/* Searching a corpus for the passages that best match a text, by BM25. The index and the results
 * are kept in bluff's cache, under the hash of the corpus's content. */
#pragma once

#include "bluff/corpus.h"
#include "bluff/json.h"

typedef struct {
    const GPtrArray *files; /* From bluff_corpus_list. */
    int passage_words;      /* A longer document is cut into even parts. */
    int passages;           /* For each query, at most. */
} bluff_search;

/* Queries are any valid UTF-8, in a NULL-terminated list. Gives an object:
 *   "size"      the number of distinct passages
 *   "checksum"  of their texts, whatever their order and files
 *   "hits"      for each query, a list of the passages that share a word with it, best first
 * A hit has "text", "score", "file" (an index in `files`) and its document's "line". Equal scores
 * go by a hash of the text, so the order of the corpus decides nothing. */
cJSON *bluff_search_run(const bluff_search *search, const char *const *queries, bluff_error *err);

/* Whether a text has any of the answers as a run of whole words, folded as in words.h. An answer's
 * leading article need not be there. */
bool bluff_passage_has_answer(const char *text, char *const *answers);
