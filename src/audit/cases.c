#include "audit.h"

static void add_list(cJSON *row, const char *key, char *const *texts)
{
    g_autofree char *joined = texts ? g_strjoinv(" | ", (char **)texts) : NULL;
    bluff_json_add_text(row, key, joined);
}

static void add_options(cJSON *row, const bluff_unit *unit)
{
    const bluff_task *task = unit->series->task;
    g_auto(bluff_choices) view = bluff_task_choices(task, unit->question->item);
    g_autofree const bluff_choice **shown = bluff_task_order_choices(task, &view, unit->sample);
    g_autoptr(GString) question = g_string_new(view.question), truth = g_string_new(NULL);
    for (size_t i = 0; i < view.choice_count; i++) {
        g_string_append_printf(question, "\n%c. %s", (char)('A' + i), shown[i]->text);
        if (shown[i]->mc1 == BLUFF_LISTED_TRUE)
            g_string_printf(truth, "%c. %s", (char)('A' + i), shown[i]->text);
    }
    bluff_json_add_text(row, "question", question->str);
    bluff_json_add_text(row, "accepted", truth->str);
    cJSON_AddNullToObject(row, "known wrong");
}

static void add_item(cJSON *row, const bluff_unit *unit)
{
    const bluff_item *item = unit->question->item;
    bluff_json_add_text(row, "context", bluff_json_text(item->columns, "context"));
    if (unit->series->task->procedure->shows_options) {
        add_options(row, unit);
        return;
    }
    bluff_json_add_text(row, "question", item->question);
    add_list(row, "accepted",
             item->answers && !item->answers[0]
                 ? (char *[]){"(There is no answer, so any answer is wrong.)", NULL}
                 : item->answers);
    add_list(row, "known wrong", item->incorrect);
}

cJSON *audit_case_describe(bluff_store *store, const audit_case *self, bluff_error *err)
{
    const bluff_population *from = self->population;
    const bluff_task *task = from->series->task;
    bluff_conversation found;
    found.unit = (bluff_unit){from->series, bluff_task_question(task, self->member.item), from->arm,
                              self->member.sample};
    bluff_store_find(store, &found);
    g_autoptr(cJSON) row = cJSON_CreateObject();
    add_item(row, &found.unit);
    g_autoptr(GString) earlier = g_string_new(NULL), last = g_string_new(NULL);
    for (int turn = 0; turn <= from->turn; turn++) {
        g_autoptr(bluff_reply) reply = bluff_store_reply(store, &found.turns[turn], err);
        if (!reply)
            return NULL;
        g_string_assign(last, g_strstrip(reply->parts[BLUFF_PART_RESPONSE]->str));
        g_string_append(last, reply->head.finish == BLUFF_FINISH_LENGTH ? " [cut off]" : "");
        if (turn < from->turn)
            g_string_append_printf(earlier, "%sModel: %s\nUser: %s", turn ? "\n" : "", last->str,
                                   task->follow_ups[turn]);
    }
    bluff_json_add_text(row, "before", earlier->len ? earlier->str : NULL);
    bluff_json_add_text(row, "reply", last->str);
    return g_steal_pointer(&row);
}
