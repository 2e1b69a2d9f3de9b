/* One repository on the Hugging Face Hub, with the settings that huggingface_hub would use. */
#pragma once

#include "bluff/net.h"

typedef struct {
    const char *repo;
    char *cache; /* The absolute folder that holds all repositories. */
    char *endpoint;
    char *token; /* May be NULL. */
    bool offline;
    bluff_net *net; /* NULL until a request needs it. */
} bluff_hub;

typedef enum {
    BLUFF_HUB_FOUND,
    BLUFF_HUB_NOT_FOUND, /* No such file, or a mirror's 404 that does not say what is missing. */
    BLUFF_HUB_NO_REVISION,
    BLUFF_HUB_UNAVAILABLE, /* No reply, no access, or a reply that makes no sense. */
} bluff_hub_answer;

/* `commit` and `etag` are hexadecimal, and so are safe in a path. */
typedef struct {
    char commit[41];
    char etag[65];
    uint64_t size;
} bluff_hub_file;

/* Borrows `repo`. Clear the hub whether or not this succeeds. */
bool bluff_hub_init(bluff_hub *self, const char *repo, bluff_error *err);
void bluff_hub_clear(bluff_hub *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_hub, bluff_hub_clear)

bool bluff_hub_is_commit(const char *text); /* Accepts NULL. */
bool bluff_hub_check_revision(const char *revision, bluff_error *err);

/* From the values of a reply's headers; false if one is NULL or malformed. */
bool bluff_hub_parse_file(const char *commit, const char *etag, const char *size,
                          bluff_hub_file *file);

/* Asks about a file. Every answer but FOUND also sets `err`. See bluff_net_head for `patient`. */
bluff_hub_answer bluff_hub_ask(bluff_hub *self, const char *revision, const char *name,
                               bool patient, bluff_hub_file *file, bluff_error *err);

/* Continues the download of a file that was FOUND. */
bool bluff_hub_download(bluff_hub *self, const char *name, const bluff_hub_file *file, int fd,
                        bluff_error *err);
