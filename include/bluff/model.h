/* Checkpoints: finding one in a folder, the Hugging Face cache or the Hub, and saying what it is.
 */
#pragma once

#include "bluff/hash.h"
#include "bluff/json.h"
#include "bluff/supervisor.h"

/* Where a sweep says that a checkpoint is: `path`, or `repo` at `revision`. */
typedef struct {
    char *path;
    char *repo;
    char *revision;
} bluff_source;

typedef struct {
    char *name; /* Inside the folder. */
    uint64_t size;
    bluff_hash digest; /* Of the content. */
    char *stamp;       /* Changes whenever the file does, so an equal stamp saves reading it. */
} bluff_checkpoint_file;

/* The files that decide a model's replies: config, generation config, tokenizer, chat template and
 * weights. */
typedef struct {
    char *folder;                 /* Absolute. */
    char *commit;                 /* NULL unless from the Hub. */
    bluff_checkpoint_file *files; /* Sorted by name. */
    size_t file_count;
} bluff_checkpoint;

/* Gives the absolute folder of a source, downloading what the cache lacks: all but the weights
 * unless `with_weights`, so that a sweep is checked before gigabytes move. A `*commit` that is not
 * NULL pins the revision; else a Hub source sets it. Both are for g_free. */
char *bluff_source_fetch(const bluff_source *source, bool with_weights, char **commit,
                         bluff_error *err);

/* The same for a repository whose server gets its own files: it downloads just the config. */
char *bluff_source_resolve(const bluff_source *source, char **commit, bluff_error *err);

/* Digests the files in a fetched folder, trusting the equal stamps of `earlier` (may be NULL). */
bluff_checkpoint *bluff_checkpoint_read(const char *folder, const char *commit,
                                        const bluff_checkpoint *earlier, bluff_error *err);

/* The same for what a server loads, in any format: a file with its numbered parts, or the model
 * files of a folder. */
bluff_checkpoint *bluff_checkpoint_read_any(const char *path, const char *commit,
                                            const bluff_checkpoint *earlier, bluff_error *err);

/* Refuses what that would, without reading the files. */
bool bluff_path_check_model(const char *path, bluff_error *err);

/* Fails, naming the file, if this process sees other content. `any_path` is what
 * bluff_checkpoint_read_any was given, or NULL. */
bool bluff_checkpoint_verify(const bluff_checkpoint *self, const char *any_path, bluff_error *err);

/* Covers names and content alone: a copy in another place has the same digest, and so has a lone
 * file under another name. */
bluff_hash bluff_checkpoint_digest(const bluff_checkpoint *self);

cJSON *bluff_checkpoint_to_json(const bluff_checkpoint *self);
bluff_checkpoint *bluff_checkpoint_from_json(const cJSON *json, bluff_error *err);
void bluff_checkpoint_free(bluff_checkpoint *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_checkpoint, bluff_checkpoint_free)

/* The name of the file with the tokenizer's vocabulary: tokenizer.json, vocab.json (which goes with
 * merges.txt), or SentencePiece's spiece.model or tokenizer.model. The first if there is none. */
const char *bluff_folder_tokenizer_file(const char *folder);

/* The names of a folder's weights (one file, or the shards in its index), for g_strfreev: its
 * safetensors if it has any, and else PyTorch's .bin. */
char **bluff_folder_weight_files(const char *folder, bluff_error *err);

/* Reads one of a folder's JSON objects. An absent file that is not `required` reads as {}. */
cJSON *bluff_folder_json(const char *folder, const char *name, bool required, bluff_error *err);
