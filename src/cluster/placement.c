/* Sharing a node's cores among its ranks. With one or two ranks, mpirun binds each to a single core
 * by default, and a threaded rank would leave the rest of the node idle. */
#include "bluff/error.h"
#include "launcher.h"
#include "memory.h"
#include <hwloc.h>
#include <mpi.h>
#include <omp.h>
#include <sched.h>

#include <hwloc/glibc-sched.h>

/* Each element is the CPUs of one core, as far as `allowed` has them. Hardware threads of a core
 * share its vector units, so they count once. */
static GArray *cores_in(hwloc_topology_t topology, const cpu_set_t *allowed)
{
    GArray *cores = g_array_new(FALSE, FALSE, sizeof(cpu_set_t));
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_depth(topology, depth, core));) {
        cpu_set_t cpus;
        hwloc_cpuset_to_glibc_sched_affinity(topology, core->cpuset, &cpus, sizeof cpus);
        CPU_AND(&cpus, &cpus, allowed);
        if (CPU_COUNT(&cpus))
            g_array_append_val(cores, cpus);
    }
    return cores;
}

static int count_cores(hwloc_topology_t topology, const cpu_set_t *allowed)
{
    g_autoptr(GArray) cores = cores_in(topology, allowed);
    return cores->len;
}

/* Under OMP_PROC_BIND, OpenMP has already narrowed the main thread to the first of its places. */
static cpu_set_t own_cpus(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int place = 0; place < omp_get_num_places(); place++) {
        g_autofree int *ids = g_new(int, omp_get_place_num_procs(place));
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET(ids[i], &cpus);
    }
    return cpus;
}

typedef struct {
    hwloc_topology_t topology;
    int rank, size;  /* Within the node. */
    cpu_set_t *cpus; /* Of each rank. */
} node;

/* Ranks whose CPUs overlap divide them. */
static int share_binding(const node *self)
{
    int sharers = 1, before = 0, cores = count_cores(self->topology, &self->cpus[self->rank]);
    for (int other = 0; other < self->size; other++) {
        cpu_set_t both;
        CPU_AND(&both, &self->cpus[other], &self->cpus[self->rank]);
        bool shares = other != self->rank && CPU_COUNT(&both);
        sharers += shares;
        before += shares && other < self->rank;
    }
    return (before + 1) * cores / sharers - before * cores / sharers;
}

/* Binds to a run of neighbouring cores, which keeps a rank near its memory. */
static int rebind(const node *self, const cpu_set_t *available)
{
    g_autoptr(GArray) cores = cores_in(self->topology, available);
    int first = self->rank * cores->len / self->size;
    int end = MAX(first + 1, (self->rank + 1) * (int)cores->len / self->size);
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int i = first; i < end; i++)
        CPU_OR(&cpus, &cpus, &g_array_index(cores, cpu_set_t, i));
    return sched_setaffinity(0, sizeof cpus, &cpus) == 0 ? end - first : share_binding(self);
}

static bool binding_was_chosen(void)
{
    return g_getenv("OMPI_MCA_hwloc_base_binding_policy") ||
           g_getenv("OMPI_MCA_rmaps_base_mapping_policy") ||
           g_getenv("OMPI_MCA_hwloc_base_cpu_list") || g_getenv("OMPI_MCA_hwloc_base_cpu_set") ||
           omp_get_num_places() > 0;
}

static int settle(const node *self, pid_t launcher)
{
    cpu_set_t available, bound;
    if (!launcher || sched_getaffinity(launcher, sizeof available, &available) != 0)
        return share_binding(self);
    CPU_ZERO(&bound);
    for (int rank = 0; rank < self->size; rank++)
        CPU_OR(&bound, &bound, &self->cpus[rank]);
    int used = count_cores(self->topology, &bound), cores = count_cores(self->topology, &available);
    if (used < cores && !binding_was_chosen())
        return rebind(self, &available);
    if (used < cores && self->rank == 0)
        bluff_log("the chosen binding leaves %d of %d cores idle on %s; `mpirun --bind-to none` "
                  "uses them all",
                  cores - used, cores, g_get_host_name());
    return share_binding(self);
}

int placement_settle(pid_t launcher, bluff_node *described)
{
    node self;
    MPI_Comm neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
    MPI_Comm_rank(neighbours, &self.rank);
    MPI_Comm_size(neighbours, &self.size);
    cpu_set_t own = own_cpus();
    self.cpus = g_new(cpu_set_t, self.size);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, self.cpus, sizeof own, MPI_BYTE, neighbours);
    *described = (bluff_node){0, self.size, self.rank == 0 ? memory_available("", self.size) : 0};
    MPI_Comm_rank(MPI_COMM_WORLD, &described->first_rank);
    MPI_Bcast(described, sizeof *described, MPI_BYTE, 0, neighbours);
    MPI_Comm_free(&neighbours);

    hwloc_topology_init(&self.topology);
    hwloc_topology_load(self.topology);
    int threads = settle(&self, launcher);
    hwloc_topology_destroy(self.topology);
    g_free(self.cpus);
    return MAX(threads, 1);
}
