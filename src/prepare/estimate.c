#include "estimate.h"
#include "bluff/jury.h"
#include "bluff/table.h"
#include <math.h>

typedef struct {
    double requests, cost;
} estimate;

/* A follow-up sends the conversation so far, with each reply at its longest. */
static void add_unit(const bluff_unit *unit, estimate *sum)
{
    const bluff_series *series = unit->series;
    g_autoptr(bluff_reply) empty = bluff_reply_new();
    bluff_reply *earlier[BLUFF_MAX_TURNS];
    for (int turn = 0; turn < series->task->turns; turn++)
        earlier[turn] = empty;
    for (int step = 0; step < series->task->steps; step++) {
        bluff_request request = bluff_unit_request(unit, step, earlier);
        bluff_tokens most = bluff_request_most_tokens(&request);
        bluff_request_clear(&request);
        uint64_t replies = bluff_task_step(series->task, step).parent + 1;
        most.prompt += replies * series->decoding.max_tokens;
        sum->requests += series->distinct_samples;
        sum->cost += series->distinct_samples * bluff_model_cost(series->model, most);
    }
}

static estimate estimate_model(const bluff_plan *plan, const bluff_model *model)
{
    estimate sum = {0};
    bluff_series *const *all = bluff_plan_series_of(plan, model);
    for (bluff_series *const *series = all; series < all + plan->tasks->len; series++)
        for (uint64_t index = 0; index < bluff_series_units(*series);
             index += (*series)->distinct_samples) {
            bluff_unit unit = bluff_series_unit(*series, index, NULL);
            add_unit(&unit, &sum);
        }
    return sum;
}

static void add_figure(cJSON *row, const char *heading, bool is_known, double value)
{
    g_autofree char *text = g_strdup_printf(value < 100 ? "%.3g" : "%.0f", value);
    bluff_json_add_text(row, heading, is_known ? text : "?");
}

/* As if no two replies were the same, and no cascade kept any back. */
static double print_judges(const bluff_plan *plan, FILE *out)
{
    double total = 0;
    for (guint i = 0; i < plan->tasks->len; i++) {
        const bluff_task *task = plan->tasks->pdata[i];
        double replies = 0;
        for (guint model = 0; task->has_model_judge && model < plan->models->len; model++)
            replies += task->turns * bluff_series_units(bluff_plan_series_at(plan, model, i));
        double cost = replies * bluff_jury_cost_of_judging(plan, task);
        g_autofree char *price = g_strdup_printf(", at a cost of up to about %.3g", cost);
        g_autofree char *line = g_strdup_printf("A model judges up to %.0f replies of task %s%s.",
                                                replies, task->name, cost ? price : "");
        if (replies)
            bluff_print_labelled(out, "", line);
        total += cost;
    }
    return total;
}

void estimate_print(const bluff_plan *plan, FILE *out)
{
    bluff_table table = bluff_table_open(out, BLUFF_FORMAT_TEXT);
    double total = 0;
    bool any = false;
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        if (model->hosting != BLUFF_HOSTED)
            continue;
        estimate sum = estimate_model(plan, model);
        double rate = bluff_json_number(model->entry, "requests_per_minute", 0);
        cJSON *row = cJSON_CreateObject();
        bluff_json_add_text(row, "hosted model", model->name);
        add_figure(row, "requests", true, sum.requests);
        add_figure(row, "cost, at most", bluff_json_get(model->entry, "price"), sum.cost);
        add_figure(row, "minutes, at least", rate > 0, sum.requests / fmax(rate, 1));
        bluff_table_add(&table, row);
        total += sum.cost;
        any = true;
    }
    double judging = print_judges(plan, out);
    total += judging;
    fputs(any || judging ? "\n" : "No paid requests.\n", out);
    bluff_table_close(&table);
    if (any)
        fputs("No server was asked. A probe may find that a model reasons, which raises its "
              "default token cap.\n",
              out);
    if (!isinf(plan->budget))
        fprintf(out, "The budget is %g, and the most that a clean run can cost %.6g.\n",
                plan->budget, total);
}
