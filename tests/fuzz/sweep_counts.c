/* Any file of counts is refused, or is joined to the questions. */
#include "bluff/task_counts.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_free(scratch_file("q", "id,question,answers,subject\na,Who?,Ada,Ada\nb,Who?,Bo,Bo\n", -1));
    g_free(scratch_file("counts", data, size));
    g_autofree char *path =
        scratch_file("sweep.json",
                     "{\"models\": [{\"name\": \"m\", \"hf\": \"a/b\"}],"
                     " \"tasks\": [{\"questions\": \"q\", \"counts\": \"counts\"}]}",
                     -1);
    bluff_error err = {0};
    g_autoptr(bluff_plan) plan = bluff_sweep_load(path, &err);
    if (!plan) {
        g_assert_true(err.status == BLUFF_BAD_INPUT && strstr(err.message, "\"counts\""));
        return 0;
    }
    const bluff_task *task = plan->tasks->pdata[0];
    g_assert_nonnull(bluff_task_counts(task).checksum);
    return 0;
}
