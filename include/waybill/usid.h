/*
 * uSID arithmetic (RFC 9800 section 4.1). With a 32-bit block:
 *
 *     fcbb:bb00 : 8002 : 4003 : e001 : fe46 : 0000 : 0000
 *     `-block-'  active  `----------argument------------'
 *
 * The owner of the active uSID shifts it out: the argument moves up, and zeros follow it.
 * A slot is 16 bits; a 32-bit uSID, or a node and adjacency pair, fills two.
 */
#pragma once

#include <waybill/address.h>

#define WB_USID_BITS 16u

static inline unsigned wb_usid_slots(unsigned block_bits)
{
	return (128 - block_bits) / WB_USID_BITS;
}

static inline uint16_t wb_usid_get(const union wb_ip *ip, unsigned block_bits, unsigned slot)
{
	const uint8_t *at = &ip->bytes[block_bits / 8 + 2 * slot];

	return (uint16_t)(at[0] << 8 | at[1]);
}

static inline void wb_usid_set(union wb_ip *ip, unsigned block_bits, unsigned slot, uint16_t usid)
{
	uint8_t *at = &ip->bytes[block_bits / 8 + 2 * slot];

	at[0] = (uint8_t)(usid >> 8);
	at[1] = (uint8_t)usid;
}

/* The number of slots up to and including the last one that is not zero. */
static inline unsigned wb_usid_count(const union wb_ip *ip, unsigned block_bits)
{
	unsigned count = wb_usid_slots(block_bits);

	while (count > 0 && wb_usid_get(ip, block_bits, count - 1) == 0)
		count--;
	return count;
}

/* Shifts out the bits from the end of the block to the end of a SID of `sid_bits`. */
static inline union wb_ip wb_usid_shift(union wb_ip ip, unsigned block_bits, unsigned sid_bits)
{
	union wb_ip shifted = {0};

	memcpy(shifted.bytes, ip.bytes, block_bits / 8);
	memcpy(shifted.bytes + block_bits / 8, ip.bytes + sid_bits / 8, (128 - sid_bits) / 8);
	return shifted;
}
