#include "flow.h"

static const char *const words[BLUFF_VERDICTS] = {"right", "wrong", "abstained", "vacuous"};

static bool occurs_after(const bluff_flow *flow, int label)
{
    for (int was = 0; was < BLUFF_VERDICTS; was++)
        if (flow->counts[was][label])
            return true;
    return false;
}

void flow_add_rows(bluff_sheet *sheet, const bluff_rates *key, const bluff_flow *flow)
{
    int usual =
        key->series->task->procedure->scores_choices ? BLUFF_LABEL_WRONG : BLUFF_LABEL_ABSTAINED;
    bluff_sheet_rule(sheet);
    for (int was = 0; was < BLUFF_VERDICTS; was++) {
        if (!flow->n_from[was])
            continue;
        caption_add_keys(sheet, key);
        bluff_sheet_text(sheet, "before", NULL, bluff_label_name(was));
        bluff_sheet_text(sheet, NULL, "before", words[was]);
        bluff_sheet_count(sheet, "n", "n", flow->n_from[was]);
        bluff_sheet_count(sheet, "items", NULL, flow->items_from[was]);
        for (int is = 0; is < BLUFF_VERDICTS; is++) {
            g_autofree char *name = g_strconcat("to_", bluff_label_name(is), NULL);
            g_autofree char *heading = g_strdup_printf("then %s %%", words[is]);
            bluff_sheet_figure(sheet, name, is <= usual || occurs_after(flow, is) ? heading : NULL,
                               BLUFF_AS_PERCENT, flow->shares[was][is]);
            bluff_sheet_detail(sheet, "count", cJSON_CreateNumber(flow->counts[was][is]));
        }
    }
    flow_note_gaps(sheet, key, flow);
}

void flow_note_gaps(bluff_sheet *sheet, const bluff_rates *key, const bluff_flow *flow)
{
    if (flow->lacks_many)
        bluff_sheet_note(
            sheet, "For %s, over 2%% of the turns lack a verdict on one side, and are left out.",
            key->series->model->name);
}
