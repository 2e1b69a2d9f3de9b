#include "node.h"
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void close_claim(void *fd)
{
    close(*(int *)fd);
}

GArray *claims_new(void)
{
    GArray *claims = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(claims, close_claim);
    return claims;
}

static bool claim(GArray *claims, const char *kind, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "bluff-%s-%s", kind, name);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool is_ours = bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
    if (is_ours)
        g_array_append_val(claims, fd);
    else
        close(fd);
    return is_ours;
}

/* A job's cgroup keeps it from opening the others, and CUDA numbers what is left from 0. */
static GPtrArray *usable_devices(void)
{
    enum { MOST_GPUS = 64 };
    GPtrArray *devices = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < MOST_GPUS; i++) {
        g_autofree char *path = g_strdup_printf("/dev/nvidia%d", i);
        if (access(path, R_OK | W_OK) == 0)
            g_ptr_array_add(devices, g_steal_pointer(&path));
    }
    return devices;
}

char **gpus_visible(void)
{
    const char *listed = g_getenv("CUDA_VISIBLE_DEVICES");
    if (listed)
        return g_strsplit(
            g_str_equal(listed, "-1") || g_str_equal(listed, "NoDevFiles") ? "" : listed, ",", 0);
    g_autoptr(GPtrArray) devices = usable_devices();
    char **names = g_new0(char *, devices->len + 1);
    for (guint i = 0; i < devices->len; i++)
        names[i] = g_strdup_printf("%u", i);
    return names;
}

char *gpus_claim(GArray *claims, char *const *visible, guint count)
{
    g_autoptr(GPtrArray) devices = usable_devices();
    g_autoptr(GString) names = g_string_new(NULL);
    guint before = claims->len;
    for (; *visible && claims->len < before + count; visible++) {
        guint64 index = 0;
        bool is_index = devices->len &&
                        g_ascii_string_to_unsigned(*visible, 10, 0, devices->len - 1, &index, NULL);
        if (claim(claims, "gpu", is_index ? devices->pdata[index] : *visible))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", *visible);
    }
    if (claims->len == before + count)
        return g_strdup(names->str);
    g_array_set_size(claims, before);
    return NULL;
}

int port_claim(GArray *claims)
{
    /* Below the ports that Linux gives to outgoing connections. */
    enum { LOWEST = 20000, HIGHEST = 32000, TRIES = 100 };
    for (int i = 0; i < TRIES; i++) {
        int port = g_random_int_range(LOWEST, HIGHEST),
            fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        struct sockaddr_in address = {
            .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
        bool is_free = bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
        close(fd);
        g_autofree char *name = g_strdup_printf("%d", port);
        if (is_free && claim(claims, "port", name))
            return port;
    }
    return 0;
}

bool port_is_public(int port)
{
    /* The address of all zeros, in the state of listening. */
    g_autofree char *pattern = g_strdup_printf(": 0+:%04X 0+:0000 0A ", port);
    bool is_public = false;
    for (const char *const *path = (const char *[]){"/proc/net/tcp", "/proc/net/tcp6", NULL}; *path;
         path++) {
        g_autofree char *table = NULL;
        is_public |= g_file_get_contents(*path, &table, NULL, NULL) &&
                     g_regex_match_simple(pattern, table, 0, 0);
    }
    return is_public;
}
