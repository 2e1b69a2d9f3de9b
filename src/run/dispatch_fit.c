/* Which models a run can take on, and in how much memory. */
#include "bluff/engine.h"
#include "crashes.h"
#include "dispatch_state.h"

#define MIB ((uint64_t)1 << 20)

/* Besides the cache: the weights, the tokenizer, the template's helper and a batch's buffers. */
static uint64_t fixed_bytes(const bluff_engine_facts *facts)
{
    enum { BYTES_A_WORD = 1500 }; /* Mostly a batch's logits. */
    return facts->weight_bytes + facts->weight_bytes / 50 +
           (uint64_t)facts->vocabulary * BYTES_A_WORD + 64 * MIB;
}

/* Unless the user chose it, the cache shrinks before ranks are left idle. */
static bluff_footprint footprint_of(const bluff_engine_facts *facts, uint64_t chosen_cache)
{
    uint64_t most = chosen_cache ? chosen_cache : facts->cache_bytes;
    uint64_t least = chosen_cache ? most : CLAMP(facts->weight_bytes / 2, 32 * MIB, most / 4);
    return (bluff_footprint){fixed_bytes(facts) + least, fixed_bytes(facts) + most};
}

static uint64_t turns_left(const dispatcher *self)
{
    uint64_t turns = 0;
    for (guint stream = 0; stream < self->plan->series->len; stream++) {
        bluff_progress counts = bluff_schedule_stream_progress(self->schedule, stream);
        turns +=
            (counts.total - counts.done - counts.abandoned) * series_at(self, stream)->task->steps;
    }
    return turns;
}

/* Gives the most memory that a node has for models. */
static uint64_t place_ranks(dispatcher *self, const bluff_cluster *cluster, uint64_t chosen)
{
    g_autofree bluff_node *nodes = g_memdup2(cluster->nodes, cluster->size * sizeof *nodes);
    uint64_t most = 0, growth = turns_left(self) * BLUFF_STORE_BYTES_A_TURN,
             own = bluff_cluster_own_memory();
    for (bluff_node *node = nodes; node < nodes + cluster->size; node++) {
        node->memory = chosen ? chosen : node->memory;
        /* One run seldom does all of a huge plan, so that must not keep models out. */
        uint64_t for_store = own + MIN(growth, node->memory / 4);
        node->memory -= node->first_rank == 0 && !chosen ? MIN(for_store, node->memory) : 0;
        most = MAX(most, node->memory);
    }
    bluff_schedule_place(self->schedule, nodes);
    return most;
}

static bool check_memory(dispatcher *self, guint index, uint64_t cache, uint64_t most,
                         bluff_error *err)
{
    const bluff_model *model = self->plan->models->pdata[index];
    bluff_engine_facts facts;
    if (model->hosting != BLUFF_IN_ENGINE)
        return true;
    if (!bluff_engine_inspect(model->checkpoint->folder, bluff_json_text(model->entry, "dtype"),
                              &facts, err))
        return false;
    bluff_footprint need = footprint_of(&facts, cache);
    self->models[index].fixed_bytes = fixed_bytes(&facts);
    bluff_schedule_set_footprint(self->schedule, index * self->plan->tasks->len, need);
    return need.least <= most ||
           bluff_fail(err,
                      "it needs %.0f MiB of memory, and no node has over %.0f MiB to spare; %s, "
                      "or say with --memory-mib that there is more",
                      (double)need.least / MIB, (double)most / MIB,
                      cache ? "lower --cache-mib" : "ask for larger nodes");
}

static bluff_progress model_progress(const dispatcher *self, guint model)
{
    bluff_progress sum = {0};
    for (guint task = 0; task < self->plan->tasks->len; task++) {
        bluff_progress each =
            bluff_schedule_stream_progress(self->schedule, model * self->plan->tasks->len + task);
        sum = (bluff_progress){
            sum.total + each.total, sum.done + each.done, sum.abandoned + each.abandoned, {0}};
    }
    return sum;
}

void dispatcher_fit(dispatcher *self, const bluff_cluster *cluster,
                    const bluff_ask_options *options)
{
    uint64_t most = place_ranks(self, cluster, options->node_memory);
    for (guint i = 0; i < self->plan->models->len; i++) {
        const bluff_model *model = self->plan->models->pdata[i];
        bluff_progress counts = model_progress(self, i);
        self->models[i].done_before = counts.done;
        bluff_error why;
        /* Judging stored replies again loads no model. */
        if (!self->may_ask || counts.done + counts.abandoned == counts.total ||
            (model->hosting != BLUFF_IN_ENGINE && model->hosting != BLUFF_MANAGED) ||
            !bluff_workload_needs_asking(self->store, self->plan, model))
            continue;
        if (!crashes_check(options->results_path, model, &why) ||
            !check_memory(self, i, options->resources.cache_bytes, most, &why)) {
            bluff_log("model \"%s\" is left out, and the others go on: %s", model->name,
                      why.message);
            dispatcher_drop_model(self, i);
        }
    }
}

void dispatcher_acquit(const dispatcher *self, const char *results_path)
{
    for (guint i = 0; self->may_ask && i < self->plan->models->len; i++)
        if (model_progress(self, i).done > self->models[i].done_before)
            crashes_forget(results_path, self->plan->models->pdata[i]);
}
