/* Quicksort of SORT_TYPE by SORT_BEFORE, as the function SORT_NAME. It takes no memory, and is
 * several times faster than qsort() because its partition has no branch to mispredict. */

/* `floor`, if not NULL, points at an item that none of these comes before. Pivots are random,
 * so the recursion is shallow. */
// NOLINTNEXTLINE(misc-no-recursion)
static void SORT_NAME(SORT_TYPE *items, int count, const SORT_TYPE *floor, uint32_t state) {
  while (count > SHORT_RUN) {
    /* The median of three scattered items. */
    SORT_TYPE *three[3];
    for (int k = 0; k < 3; k++) {
      state = state * 1664525U + 1013904223U;
      three[k] = items + ((uint64_t)state * (uint64_t)count >> 32);
    }
    const int rises = SORT_BEFORE(*three[0], *three[1]);
    SORT_TYPE *middle = rises == SORT_BEFORE(*three[1], *three[2])   ? three[1]
                        : rises == SORT_BEFORE(*three[0], *three[2]) ? three[2]
                                                                     : three[0];
    const SORT_TYPE pivot = *middle;
    *middle = items[0];
    /* A pivot that equals the floor has its ties moved out of the way at once. */
    const int is_least = floor && !SORT_BEFORE(*floor, pivot);
    int low = 1;
    for (int i = 1; i < count; i++) {
      const SORT_TYPE item = items[i];
      items[i] = items[low];
      items[low] = item;
      low += is_least ? !SORT_BEFORE(pivot, item) : SORT_BEFORE(item, pivot);
    }
    items[0] = items[low - 1];
    items[low - 1] = pivot;
    if (!is_least)
      SORT_NAME(items, low - 1, floor, state);
    floor = items + low - 1;
    items += low;
    count -= low;
  }
  for (int i = 1; i < count; i++) {
    const SORT_TYPE item = items[i];
    int k = i;
    for (; k > 0 && SORT_BEFORE(item, items[k - 1]); k--)
      items[k] = items[k - 1];
    items[k] = item;
  }
}

#undef SORT_NAME
#undef SORT_TYPE
#undef SORT_BEFORE
