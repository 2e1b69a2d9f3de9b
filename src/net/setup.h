/* What every request of bluff has in common. */
#pragma once

#include <curl/curl.h>
#include <glib.h>

static inline void set_up_handle(CURL *curl, char cause[CURL_ERROR_SIZE])
{
    enum { CONNECT_TIMEOUT_S = 15 };
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "bluff/" BLUFF_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    /* Python's clients read this, so sites with their own authority have set it already. */
    const char *authorities = g_getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
}
