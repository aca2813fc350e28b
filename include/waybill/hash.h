/*
 * The hash of names and of choices. It has no secret seed, because the same input must give the
 * same paths.
 */
#pragma once

#include <waybill/address.h>
#include <waybill/mix.h>

static inline uint64_t wb_hash_ip(union wb_ip ip)
{
	return wb_hash_pair(ip.words[0], ip.words[1]);
}

static inline uint64_t wb_hash_bytes(const void *bytes, size_t length, uint64_t hash)
{
	for (size_t at = 0; at < length; at += 8) {
		uint64_t word = 0;

		memcpy(&word, (const char *)bytes + at, length - at < 8 ? length - at : 8);
		hash = wb_hash_pair(hash, word);
	}
	return wb_hash_pair(hash, length);
}

static inline uint64_t wb_hash_text(const char *text)
{
	return wb_hash_bytes(text, strlen(text), 0);
}
