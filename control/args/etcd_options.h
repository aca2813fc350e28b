/* The flags that say how to reach etcd, which waybill and waybilld share. */
#pragma once

#include "control/etcd/etcd.h"
#include "verb.h"

#define WB_ETCD_OPTIONS(help)                                                                 \
	{"etcd", "URL,...", help},                                                            \
		{"etcd-ca", "FILE", "the authority of its certificates ($WAYBILL_ETCD_CA)"},  \
		{"etcd-cert", "FILE", "a client certificate ($WAYBILL_ETCD_CERT)"},           \
		{"etcd-key", "FILE", "that certificate's key ($WAYBILL_ETCD_KEY)"},           \
		{"etcd-user", "NAME", "sign in as this user ($WAYBILL_ETCD_USER)"},           \
		{"etcd-password-file", "FILE",                                                \
		 "holds the password ($WAYBILL_ETCD_PASSWORD_FILE)"},                         \
	{                                                                                     \
		"etcd-prefix", "KEY", "in place of " WB_ETCD_PREFIX " ($WAYBILL_ETCD_PREFIX)" \
	}

/* Its `urls` are NULL if --etcd was not given. Then the other flags are refused. */
bool wb_option_etcd(struct wb_call *call, struct wb_etcd_access *access);
