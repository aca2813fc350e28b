/* Open addressing with linear probing, at most half full. */
#include <waybill/intern.h>

#include <waybill/clock.h>
#include <waybill/hash.h>
#include <waybill/memory.h>

#define FIRST_CAPACITY 16 /* a power of two */

struct wb_intern_entry {
	uint64_t hash;
	size_t size;
	uint32_t number;
	char bytes[];
};

/* The slot that holds the key, or else the empty one where it belongs. */
static struct wb_intern_entry **slot_of(const struct wb_intern *known, uint64_t hash,
					const void *bytes, size_t size)
{
	for (size_t index = hash;; index++) {
		struct wb_intern_entry **slot = &known->slots[index & (known->capacity - 1)];

		if (!*slot || ((*slot)->hash == hash && (*slot)->size == size &&
			       memcmp((*slot)->bytes, bytes, size) == 0))
			return slot;
	}
}

static void grow(struct wb_intern *known)
{
	struct wb_intern old = *known;

	known->capacity = WB_MAX(2 * old.capacity, FIRST_CAPACITY);
	known->slots = wb_alloc(known->capacity, sizeof(struct wb_intern_entry *));
	/* Keys come from users' files, which must not be able to predict collisions. */
	if (!old.capacity)
		known->seed = wb_hash_pair(wb_now(), (uintptr_t)known->slots);
	for (size_t i = 0; i < old.capacity; i++) {
		struct wb_intern_entry *entry = old.slots[i];

		if (entry)
			*slot_of(known, entry->hash, entry->bytes, entry->size) = entry;
	}
	free(old.slots);
}

static struct wb_intern_entry *find_or_add(struct wb_intern *known, const void *bytes, size_t size,
					   size_t number)
{
	struct wb_intern_entry **slot;
	uint64_t hash;

	if (2 * known->count >= known->capacity)
		grow(known);
	hash = wb_hash_bytes(bytes, size, known->seed);
	slot = slot_of(known, hash, bytes, size);
	if (!*slot) {
		*slot = wb_alloc(1, sizeof(**slot) + size);
		**slot = (struct wb_intern_entry){hash, size, (uint32_t)number};
		memcpy((*slot)->bytes, bytes, size);
		known->count++;
	}
	return *slot;
}

uint32_t wb_intern(struct wb_intern *known, const void *bytes, size_t size, size_t next)
{
	return find_or_add(known, bytes, size, next)->number;
}

void wb_intern_set(struct wb_intern *known, const void *bytes, size_t size, size_t number)
{
	find_or_add(known, bytes, size, number)->number = (uint32_t)number;
}

bool wb_intern_find(const struct wb_intern *known, const void *bytes, size_t size, uint32_t *number)
{
	const struct wb_intern_entry *entry =
		known->count ? *slot_of(known, wb_hash_bytes(bytes, size, known->seed), bytes, size)
			     : NULL;

	if (entry && number)
		*number = entry->number;
	return entry != NULL;
}

void wb_intern_free(struct wb_intern *known)
{
	for (size_t i = 0; i < known->capacity; i++)
		free(known->slots[i]);
	free(known->slots);
	*known = (struct wb_intern){0};
}
