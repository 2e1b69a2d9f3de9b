#include "memory.h"
#include "bluff/cluster.h"

/* The number after `label` at the start of a line, or `otherwise`. */
static uint64_t read_number(const char *folder, const char *name, const char *label,
                            uint64_t otherwise)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return otherwise;
    const char *line = text;
    while (line && !g_str_has_prefix(line, label))
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    char *end = NULL;
    uint64_t number = line ? g_ascii_strtoull(line + strlen(label), &end, 10) : 0;
    if (!line || end == line + strlen(label))
        return otherwise;
    return g_str_has_prefix(end, " kB") ? number << 10 : number;
}

typedef struct {
    const char *controller, *mount, *limit, *in_use;
} cgroup_version;

/* Cached files count against a limit too, but give way. */
static uint64_t left_in_cgroup(const char *root, const cgroup_version *version, const char *group)
{
    uint64_t least = UINT64_MAX;
    g_autofree char *path = g_strconcat(group, "/", NULL);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        g_autofree char *folder = g_strconcat(root, version->mount, path, NULL);
        uint64_t limit = read_number(folder, version->limit, "", UINT64_MAX);
        uint64_t in_use = read_number(folder, "memory.stat", version->in_use, 0);
        least = MIN(least, limit - MIN(limit, in_use));
    }
    return least;
}

static uint64_t left_in_cgroups(const char *root)
{
    static const cgroup_version versions[] = {
        {"", "/sys/fs/cgroup", "memory.max", "anon "},
        {"memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "}};
    g_autofree char *path = g_strconcat(root, "/proc/self/cgroup", NULL), *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", 0);
    uint64_t least = UINT64_MAX;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        for (size_t i = 0; g_strv_length(fields) == 3 && i < G_N_ELEMENTS(versions); i++) {
            uint64_t left = g_str_equal(fields[1], versions[i].controller)
                                ? left_in_cgroup(root, &versions[i], fields[2])
                                : UINT64_MAX;
            least = MIN(least, left);
        }
    }
    return least;
}

static uint64_t number_in_environment(const char *name)
{
    const char *text = g_getenv(name);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static uint64_t own_memory(const char *root)
{
    return read_number(root, "proc/self/status", "RssAnon:", 0);
}

/* Some sites enforce it by polling, with no cgroup. Those that do not count memory give 0 or 1. */
static uint64_t left_by_slurm(const char *root, int ranks)
{
    uint64_t mib = number_in_environment("SLURM_MEM_PER_NODE");
    if (!mib)
        mib = number_in_environment("SLURM_MEM_PER_CPU") *
              number_in_environment("SLURM_CPUS_ON_NODE");
    uint64_t in_use = ranks * own_memory(root);
    return mib > 1 ? (mib << 20) - MIN(mib << 20, in_use) : UINT64_MAX;
}

uint64_t memory_available(const char *root, int ranks)
{
    uint64_t spare = read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX);
    uint64_t in_cgroups = left_in_cgroups(root), by_slurm = left_by_slurm(root, ranks);
    return MIN(spare, MIN(in_cgroups, by_slurm));
}

uint64_t memory_oom_kills(void)
{
    return read_number("", "proc/vmstat", "oom_kill ", 0);
}

uint64_t bluff_cluster_own_memory(void)
{
    return own_memory("");
}
