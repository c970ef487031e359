/* Makes ECDSA P-256 certificates. No I/O, and the time is passed in. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/json/doc.h"

/* Validity starts this long before `now`, for peers whose clocks are behind. */
#define ISSUE_BACKDATE_S 600

/* PEM. Start from {0}. */
struct issued {
    struct text certificate;
    struct text key;
};

#define AUTO_ISSUED AUTO(issued_done)
void issued_done(struct issued *issued);

/* Hosts are a list of strings, each a DNS name, which may start with "*.", or an IP address. */
bool issue_check_hosts(const json_object *hosts, struct error *err);

/* The value of a flag, from one second to 100 years. */
bool issue_parse_lifetime(const char *flag, const char *text, int64_t *out_s, struct error *err);

/* Each CA has a name of its own, so that two in one bundle cannot be confused. */
bool issue_ca(time_t now, int64_t lifetime_s, struct issued *out, struct error *err);

/* A server certificate, which expires no later than its CA. */
bool issue_leaf(const char *ca, const char *ca_key, const json_object *hosts, time_t now,
                int64_t lifetime_s, struct issued *out, struct error *err);
