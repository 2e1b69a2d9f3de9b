#include "import.h"
#include <math.h>

static void given_reply_clear(given_reply *self)
{
    g_free(self->reply);
}

bool intake_init(intake *self, const bluff_import_options *options, const bluff_plan *earlier,
                 bluff_error *err)
{
    *self = (intake){.options = options,
                     .draft = bluff_draft_new(earlier, options->judge, err),
                     .replies = g_array_new(FALSE, FALSE, sizeof(given_reply)),
                     .files = g_ptr_array_new_with_free_func(g_free),
                     .guessed = g_hash_table_new(NULL, NULL),
                     .scratch = g_byte_array_new()};
    g_array_set_clear_func(self->replies, (GDestroyNotify)given_reply_clear);
    return self->draft != NULL;
}

void intake_clear(intake *self)
{
    g_clear_pointer(&self->draft, bluff_draft_free);
    g_clear_pointer(&self->references, references_free);
    g_clear_pointer(&self->replies, g_array_unref);
    g_clear_pointer(&self->files, g_ptr_array_unref);
    g_clear_pointer(&self->guessed, g_hash_table_unref);
    g_clear_pointer(&self->scratch, g_byte_array_unref);
}

void intake_begin(intake *self, const char *name)
{
    g_ptr_array_add(self->files, g_strdup(name));
}

bluff_item *intake_refer(const intake *self, bluff_item *item, bluff_error *err)
{
    if (!item || !self->references)
        return item;
    g_autoptr(bluff_item) own = item;
    /* Other tools number their rows, so an id alone proves nothing. */
    g_autoptr(bluff_item) found = references_find(self->references, own->question, own->id, err);
    if (found && !strstr(own->question, found->question))
        return references_find(self->references, own->question, NULL, err);
    return g_steal_pointer(&found);
}

static void settle(bluff_reply *reply)
{
    if (bluff_finish_has_reply(reply->head.finish))
        bluff_reply_part_reasoning(reply);
    else /* Nothing here asks again. */
        reply->head.finish = BLUFF_FINISH_FAILED;
    reply->head.text_hash = bluff_hash_text(reply->parts[BLUFF_PART_RESPONSE]->str).low;
}

bool intake_add(intake *self, bluff_origin origin, found_answer answer, bluff_error *err)
{
    const bluff_import_options *options = self->options;
    origin.model = options->model ? options->model : origin.model;
    origin.task = options->task ? options->task : origin.task;
    origin.is_named_by_user = options->task != NULL;
    given_reply added = {.slot.threshold =
                             fabs(isnan(answer.threshold) ? options->threshold : answer.threshold),
                         .file = self->files->len - 1,
                         .sample = answer.sample,
                         .order = self->replies->len};
    if (!bluff_draft_add(self->draft, &origin, answer.item, &added.slot, err))
        return false;
    settle(answer.reply);
    if (!bluff_reply_is_sound(answer.reply))
        return bluff_refuse(err, "the reply is not UTF-8 text; save the file as UTF-8");
    g_byte_array_set_size(self->scratch, 0);
    bluff_reply_put(answer.reply, self->scratch);
    added.size = self->scratch->len;
    added.reply = g_memdup2(self->scratch->data, added.size);
    g_array_append_val(self->replies, added);
    return true;
}
