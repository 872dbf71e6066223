#include "layout.h"

/* A square with a shorter side would balance little. */
static const int prime_sides[] = {31, 29, 23, 19, 17, 13, 11, 7};
#define MAX_SIDE 31

ca_layout ca_layout_new(const ca_host *host, int rows) {
  return (ca_layout){.cells = CA_NEW(host, int, rows), .order = CA_NEW(host, int, rows)};
}

void ca_layout_start(ca_layout *layout, int rows, int is_balanced) {
  layout->rows = rows;
  layout->side = layout->used = 0;
  for (size_t k = 0; is_balanced && !layout->side && k < sizeof prime_sides / sizeof(int); k++)
    layout->side = prime_sides[k] * prime_sides[k] <= rows ? prime_sides[k] : 0;
}

static void fill_shuffled(ca_rng *rng, int *items, int count) {
  for (int i = 0; i < count; i++) {
    const int place = ca_rng_below(rng, i + 1);
    items[i] = i;
    items[i] = items[place];
    items[place] = i;
  }
}

/* An order's bands are the parallel lines of one slope across the square, taken in random order.
 * Lines of different slopes cross once, since the side is prime. */
const int *ca_layout_next(ca_layout *layout, ca_rng *rng) {
  const int side = layout->side, square = side * side, spare = layout->rows - square;
  if (side == 0) {
    fill_shuffled(rng, layout->order, layout->rows);
    return layout->order;
  }
  const int slope = layout->used++ % (side + 1);
  if (slope == 0)
    fill_shuffled(rng, layout->cells, layout->rows);
  int lines[MAX_SIDE], *band = layout->order, *left = layout->cells + square;
  fill_shuffled(rng, lines, side);
  ca_rng_shuffle(rng, left, spare);
  /* The rows outside the square are shared among the bands. */
  for (int k = 0, owed = ca_rng_below(rng, side); k < side; k++) {
    int count = 0;
    for (int x = 0, y = lines[k]; x < side; x++, y += y + slope < side ? slope : slope - side)
      band[count++] = layout->cells[slope < side ? x * side + y : lines[k] * side + x];
    for (owed += spare; owed >= side; owed -= side)
      band[count++] = *left++;
    ca_rng_shuffle(rng, band, count);
    band += count;
  }
  return layout->order;
}
