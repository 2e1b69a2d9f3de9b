/* Chat templates. They are Jinja programs, so the real Jinja2 renders them, sandboxed and set up as
 * transformers does, in one helper process that starts on first use. */
#pragma once

#include "bluff/supervisor.h"

typedef struct bluff_chat bluff_chat;

/* Reads a checkpoint folder's template and special tokens. `date` (YYYY-MM-DD) is what the template
 * sees as today. `given`, unless NULL, replaces the folder's template. A folder without a template
 * is no error. Borrows the supervisor. */
bluff_chat *bluff_chat_open(const char *folder, const char *given, const char *date,
                            bluff_supervisor *supervisor, bluff_error *err);

bool bluff_chat_has_template(const bluff_chat *self);

/* Renders messages, which alternate between user and assistant and start and end with the user, up
 * to where the assistant's next reply begins. The result is for g_free. BLUFF_BAD_INPUT means that
 * the template refused them, and BLUFF_FAILED that the helper did not work. Thread-safe. */
char *bluff_chat_render(bluff_chat *self, char *const *messages, bluff_error *err);

void bluff_chat_close(bluff_chat *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_chat, bluff_chat_close)
