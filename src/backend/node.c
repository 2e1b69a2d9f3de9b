#include "node.h"
#include <netinet/in.h>
#include <stdio.h>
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

/* As in CUDA, the list ends at the first entry that names no GPU. */
static char **parse_gpus(const char *list)
{
    g_auto(GStrv) entries = g_strsplit(list, ",", 0);
    char **names = g_new0(char *, g_strv_length(entries) + 1), **next = names;
    for (char **entry = entries;
         *entry && g_regex_match_simple("^(\\d+$|GPU-|MIG-)", g_strstrip(*entry), 0, 0); entry++)
        if (!g_strv_contains((const char *const *)names, *entry))
            *next++ = g_strdup(*entry);
    return names;
}

char **gpus_visible(void)
{
    const char *listed = g_getenv("CUDA_VISIBLE_DEVICES");
    if (listed)
        return parse_gpus(listed);
    g_autoptr(GPtrArray) devices = usable_devices();
    char **names = g_new0(char *, devices->len + 1);
    for (guint i = 0; i < devices->len; i++)
        names[i] = g_strdup_printf("%u", i);
    return names;
}

char *gpus_claim(GArray *claims, char *const *visible, guint count, guint rank)
{
    g_autoptr(GPtrArray) devices = usable_devices();
    g_autoptr(GString) names = g_string_new(NULL);
    guint before = claims->len, total = g_strv_length((char **)visible);
    for (guint i = 0; i < total && claims->len < before + count; i++) {
        const char *name = visible[(rank * count + i) % total];
        guint64 index = 0;
        bool is_index =
            devices->len && g_ascii_string_to_unsigned(name, 10, 0, devices->len - 1, &index, NULL);
        if (claim(claims, "gpu", is_index ? devices->pdata[index] : name))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", name);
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
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
        bool is_free = bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
        close(fd);
        g_autofree char *name = g_strdup_printf("%d", port);
        if (is_free && claim(claims, "port", name))
            return port;
    }
    return 0;
}

/* The kernel prints an address as 32-bit words in this machine's byte order. */
static bool is_loopback(const char *hex)
{
    size_t words = strlen(hex) / 8;
    struct in6_addr address = {.s6_addr32 = {0, 0, htonl(0xffff), 0}};
    for (size_t i = 0; i < words; i++) {
        g_autofree char *word = g_strndup(hex + 8 * i, 8);
        address.s6_addr32[4 - words + i] = g_ascii_strtoull(word, NULL, 16);
    }
    return IN6_IS_ADDR_LOOPBACK(&address) ||
           (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == IN_LOOPBACKNET);
}

bool table_has_public_port(const char *path, int port)
{
    FILE *table = fopen(path, "re");
    char line[256], address[33], its_port[5], state[3];
    bool is_public = false;
    while (table && !is_public && fgets(line, sizeof line, table)) {
        if (sscanf(line, " %*[0-9]: %32[0-9A-F]:%4s %*s %2s", address, its_port, state) != 3)
            continue;
        /* Listeners come first, and thousands of connections may follow. */
        if (!g_str_equal(state, "0A"))
            break;
        is_public = g_ascii_strtoll(its_port, NULL, 16) == port && !is_loopback(address);
    }
    if (table)
        fclose(table);
    return is_public;
}

bool port_is_public(int port)
{
    return table_has_public_port("/proc/net/tcp", port) ||
           table_has_public_port("/proc/net/tcp6", port);
}
