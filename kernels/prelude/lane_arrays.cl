// Private arrays and __constant tables, for the code that the vectoriser writes.

// A private array has one vector for each of its numbers. An access chooses among `count` of them, which lie
// `stride` apart. An index beyond those reaches no other memory, so any lane may read.
#define pm_array_index(index, count) ((index < count ? index : count - 1) * stride)

// What a store does with the number that it finds.
enum { pm_replace, pm_add_integers, pm_add_floats };

INLINE uint16 pm_updated(uint16 old, int update, uint16 words, uint16 mask)
{
    if (update == pm_add_floats)
        return as_uint16(pm_choose(mask, as_float16(old) + as_float16(words), as_float16(old)));
    return pm_choose(mask, update == pm_add_integers ? old + words : words, old);
}

PM_OVERLOADED uint16 pm_array_load(const uint16 *array, uint count, uint stride, uint index)
{
    return array[pm_array_index(index, count)];
}

PM_OVERLOADED void pm_array_store(uint16 *array, uint count, uint stride, uint index, int update, uint16 words, uint16 mask)
{
    uint16 *element = array + pm_array_index(index, count);
    *element = pm_updated(*element, update, words, mask);
}

// For a short array, choosing among all of its vectors is faster than going lane by lane, and may keep them in
// registers. As `most_array_choices` in the vectoriser's code.hpp.
enum { pm_short_array = 32 };

PM_OVERLOADED uint16 pm_array_load(const uint16 *array, uint count, uint stride, uint16 index)
{
    if (count > pm_short_array)
        return pm_gather_words(pm_memory_at(array), pm_array_index(index, count) * 64u + pm_steps(0, 4), ~0u);
    uint16 words = array[(count - 1) * stride];
    UNROLL for (uint n = 0; n + 1 < count; n++)
        words = pm_choose(as_uint16(index == n), array[n * stride], words);
    return words;
}

// Out of line, since it is long. Each lane has numbers of its own, so one that is not active may write them back.
static __attribute__((noinline)) void pm_array_scatter(uint *numbers, uint16 places, uint16 words)
{
    UNROLL for (int i = 0; i < LANES; i++)
        numbers[places[i]] = words[i];
}

PM_OVERLOADED void pm_array_store(uint16 *array, uint count, uint stride, uint16 index, int update, uint16 words, uint16 mask)
{
    if (count > pm_short_array) {
        const uint16 old = pm_array_load(array, count, stride, index);
        pm_array_scatter((uint *)array, pm_array_index(index, count) * 16u + pm_steps(0, 1), pm_updated(old, update, words, mask));
        return;
    }
    index |= ~mask;
    UNROLL for (uint n = 0; n < count; n++)
        array[n * stride] = pm_updated(array[n * stride], update, words, as_uint16(index == n));
}

// For a table of up to four vectors, and numbers that lie within a word. Permutations are faster than a gather.
INLINE uint16 pm_table_load(pm_Memory table, int vectors, uint16 offsets, int bytes)
{
    const int16 index = as_int16(offsets / 4u);
    uint16 words = pm_permute(pm_at(uint16, table), index);
    UNROLL for (int n = 1; n < 4; n++)
        if (n < vectors)
            words = index >= LANES * n ? pm_permute(pm_at(uint16, table + 64 * n), index) : words;
    return pm_from_word(words, offsets, bytes);
}
