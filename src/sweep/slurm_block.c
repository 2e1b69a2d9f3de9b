#include "bluff/slurm.h"
#include "sweep.h"
#include <math.h>

static const key_rule rules[] = {
    {"nodes", KEY_INTEGER, "2", 1, 1e6},
    {"time", KEY_TEXT, "\"4:00:00\"", 0, 0},
    {"partition", KEY_TEXT, "\"batch\"", 0, 0},
    {"account", KEY_TEXT, "\"lab\"", 0, 0},
    {"ntasks_per_node", KEY_INTEGER, "2", 1, 1e4},
    {"cpus_per_task", KEY_INTEGER, "32", 1, 1e4},
    {"gpus_per_node", KEY_INTEGER, "4", 1, 1e3},
    {"mem", KEY_TEXT, "\"64G\"", 0, 0},
    {"options", KEY_TEXTS, "[\"--qos=long\"]", 0, 0},
    {"template", KEY_TEXT, "\"gpu\"", 0, 0},
    {"launcher", KEY_TEXT, "\"srun\"", 0, 0},
    {"drain_seconds", KEY_INTEGER, "300", 30, UINT16_MAX},
    {"stall_seconds", KEY_INTEGER, "1800", 1, 1e9},
    {"cache_mib", KEY_INTEGER, "4096", 1, 1e9},
    {"memory_mib", KEY_INTEGER, "200000", 1, 1e9},
    {"disk_gb", KEY_NUMBER, "500", 1e-6, 1e9},
    {0},
};

double bluff_slurm_seconds(const char *time)
{
    if (g_regex_match_simple("^(0|infinite|unlimited)\\z", time, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return INFINITY;
    if (!g_regex_match_simple("^(\\d{1,7}-)?\\d{1,7}(:\\d{1,7}){0,2}\\z", time, G_REGEX_RAW, 0))
        return NAN;
    static const double units[] = {86400, 3600, 60, 1};
    g_auto(GStrv) parts = g_strsplit_set(time, "-:", 0);
    /* Without days, three numbers start with hours, and fewer with minutes. */
    int unit = strchr(time, '-') ? 0 : g_strv_length(parts) == 3 ? 1 : 2;
    double seconds = 0;
    for (char **part = parts; *part && unit < (int)G_N_ELEMENTS(units); part++)
        seconds += g_ascii_strtod(*part, NULL) * units[unit++];
    return seconds;
}

static bool check_time(const cJSON *block, bluff_error *err)
{
    const char *time = bluff_json_text(block, "time");
    return !time || !isnan(bluff_slurm_seconds(time)) ||
           bluff_refuse(err, "\"time\" must be like \"30\" (minutes), \"4:00:00\" or \"2-12\" "
                             "(days and hours)");
}

/* Each becomes one line of the job script. */
static bool check_lines(const cJSON *value, bluff_error *err)
{
    g_auto(GStrv) texts = bluff_json_strings(value);
    for (char **text = texts; *text; text++)
        if (g_regex_match_simple("[\\x01-\\x1f\\x7f]", *text, G_REGEX_RAW, 0))
            return bluff_refuse(err, "\"%s\" holds a line break or control character; remove it",
                                value->string);
    return !g_str_equal(value->string, "options") || !texts[0] || texts[0][0] == '-' ||
           bluff_refuse(err, "\"options\" are sbatch's own; write them like \"--qos=long\"");
}

bool bluff_slurm_check(const cJSON *block, bluff_error *err)
{
    if (!block)
        return true;
    bool valid =
        keys_check(block, rules, err) && check_time(block, err) &&
        keys_check_choice(block, "launcher", (const char *[]){"mpirun", "srun", NULL}, err);
    for (const cJSON *value = block->child; valid && value; value = value->next)
        valid = check_lines(value, err);
    return valid || bluff_fail_in(err, "slurm");
}
