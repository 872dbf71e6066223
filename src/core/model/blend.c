#include "blend.h"

#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"
#include "diffuseness.h"

#include <math.h>

#define MAX_REAL_ROWS 2000
#define MAX_SYNTHETIC_ROWS 4000
#define SPARE_ROWS 5
#define NEIGHBOUR_ROWS 200
#define NEIGHBOUR_BATCHES 4
/* This much diffuseness beyond chance halves the weight, which goes no lower than the least. */
#define HALVING_EXCESS 0.05
#define LEAST_FOR_DIFFUSENESS 0.15
/* Added to the variances, so that derived columns leave the covariance invertible. */
#define RIDGE 1e-7
/* Relative rises in error that are too small to matter: for a graph that fits, and for any. */
#define TOLERANCE 0.015
#define FLOOR 1e-4
/* Misfit shows most plainly at a large weight, so it is judged there. */
#define TESTING_LAMBDA 0.75

static const double grid[] = {0.6, 0.45, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001};

typedef struct {
  /* The number of columns, and the degrees of freedom that a regression on them leaves. */
  int p, freedom;
  /* Covariances, in units of the real rows' standard deviations. */
  double *real, *synthetic;
  /* By column. */
  double *real_precision, *optimism, *rise, *allowed;
  double *matrix, *inverse;
} moments;

static size_t spread_row(int i, int taken, int rows) {
  return (size_t)i * (size_t)rows / (size_t)taken;
}

static int pick_real_rows(const ca_table *table, const int *columns, int count, int *rows) {
  const int taken = table->rows < MAX_REAL_ROWS ? table->rows : MAX_REAL_ROWS;
  int kept = 0;
  for (int i = 0; i < taken; i++) {
    const size_t row = spread_row(i, taken, table->rows);
    double sum = 0;
    for (int k = 0; k < count; k++)
      sum += ca_column(table, columns[k])[row];
    rows[kept] = (int)row;
    kept += !isnan(sum);
  }
  return kept;
}

/* Gathers a column, centred and scaled so that cross products are covariances. The squares of
 * `roots` are the rows' shares. */
static void gather(const double *x, const int *rows, const double *roots, int n, double *out) {
  for (int i = 0; i < n; i++)
    out[i] = (x[rows[i]] - x[rows[0]]) * roots[i];
  ca_add_scaled((size_t)n, -ca_dot((size_t)n, out, roots), roots, out);
}

static void cross_products(const double *x, int n, int p, double *out) {
  ca_crossprod(p, p, n, x, (size_t)n, x, (size_t)n, out, (size_t)p, CA_OVERWRITE);
}

static void rescale(double *covariance, const double *scales, int p) {
  for (int j = 0; j < p; j++)
    for (int k = 0; k < p; k++)
      covariance[j * p + k] = covariance[j * p + k] * scales[j] * scales[k] + (j == k) * RIDGE;
}

static void invert_blend(const moments *m, double lambda) {
  for (int k = 0; k < m->p * m->p; k++)
    m->matrix[k] = (1 - lambda) * m->real[k] + lambda * m->synthetic[k];
  ca_invert_symmetric(m->p, m->matrix, m->inverse);
}

/* How much one coefficient flatters each column's regression, by its leave-one-out error. This is
 * larger under heavy tails, where the real rows are a poorer judge. */
static void find_optimism(const ca_host *host, const moments *m, double *x, int n,
                          const double *scales) {
  const size_t rows = (size_t)n, p = (size_t)m->p;
  double *residuals = CA_NEW(host, double, rows *p), *leverage = CA_ZEROS(host, double, n);
  invert_blend(m, 0);
  for (size_t j = 0; j < p; j++)
    for (size_t i = 0; i < rows; i++)
      x[j * rows + i] *= scales[j];
  ca_multiply(n, m->p, m->p, x, rows, m->inverse, p, residuals, rows, CA_OVERWRITE);
  for (size_t j = 0; j < p; j++)
    for (size_t i = 0; i < rows; i++)
      leverage[i] += x[j * rows + i] * residuals[j * rows + i];
  for (size_t j = 0; j < p; j++) {
    m->real_precision[j] = m->inverse[j * (p + 1)];
    const double variance = 1 / m->real_precision[j];
    double excess = 0;
    for (size_t i = 0; i < rows; i++) {
      const double share = residuals[j * rows + i] * residuals[j * rows + i] * variance;
      const double own = leverage[i] + 1.0 / n - share, left = own < 0.5 ? 1 - own : 0.5;
      excess += share / (left * left) - share;
    }
    m->optimism[j] = fmax(excess / (2.0 * m->p), 1.0 / m->freedom);
  }
}

/* With few rows to spare, the error that a rise is measured against may be small by luck. This is
 * how small, at the luckiest column, by Wilson and Hilferty's approximation to chi-squared. */
static double lucky_error(const moments *m, double moved) {
  const double deviate = (sqrt(2 * log(m->p)) + 1) * moved / (moved + m->freedom);
  const double variance = 2.0 / (9 * m->freedom);
  const double root = fmax(1 - variance - deviate * sqrt(variance), 0.1);
  return root * root * root;
}

/* The relative rise in each regression's error on the real rows, and the rise allowed: two
 * standard deviations above what a right graph gives. */
static void find_rises(const moments *m, double lambda) {
  const size_t p = (size_t)m->p;
  invert_blend(m, lambda);
  const double moved = fmax(lambda * ca_dot(p * p, m->synthetic, m->inverse), 0);
  const double by_chance = (moved + 2 * sqrt(2 * moved)) / lucky_error(m, moved);
  ca_multiply(m->p, m->p, m->p, m->real, p, m->inverse, p, m->matrix, p, CA_OVERWRITE);
  for (size_t j = 0; j < p; j++) {
    const double pivot = m->inverse[j * (p + 1)];
    const double error = ca_dot(p, m->inverse + j * p, m->matrix + j * p) / (pivot * pivot);
    /* A few rows of rare dummies can fit exactly by chance; a lasting exact fit is derived. */
    const int is_exact = m->real_precision[j] * RIDGE > 0.01;
    m->rise[j] = is_exact ? 0 : error * m->real_precision[j] - 1;
    m->allowed[j] = m->optimism[j] * by_chance + TOLERANCE;
  }
}

static int fits(const moments *m, double lambda, const double *trust) {
  find_rises(m, lambda);
  for (int j = 0; j < m->p; j++)
    if (!(m->rise[j] <= trust[j] * m->allowed[j] + FLOOR))
      return 0;
  return 1;
}

static ca_blend search(const moments *m, double highest, double *trust) {
  ca_blend blend = {highest, -1};
  double worst = 1;
  find_rises(m, TESTING_LAMBDA);
  for (int j = 0; j < m->p; j++) {
    /* The plainer the misfit, the less of a rise can be put down to chance. */
    const double misfit = fmax(m->rise[j] / m->allowed[j], 1);
    trust[j] = pow(misfit, -5);
    if (misfit > worst) {
      worst = misfit;
      blend.worst = j;
    }
  }
  if (blend.worst < 0 || fits(m, highest, trust))
    return (ca_blend){highest, -1};
  for (size_t k = 0; k < sizeof grid / sizeof *grid; k++)
    if (grid[k] < highest && fits(m, blend.lambda = grid[k], trust))
      break;
  return blend;
}

static moments new_moments(const ca_host *host, int p, int rows) {
  const size_t cells = (size_t)p * (size_t)p;
  double *square = CA_NEW(host, double, 4 * cells), *line = CA_NEW(host, double, 4 * p);
  return (moments){.p = p,
                   .freedom = rows - p,
                   .real = square,
                   .synthetic = square + cells,
                   .matrix = square + 2 * cells,
                   .inverse = square + 3 * cells,
                   .real_precision = line,
                   .optimism = line + p,
                   .rise = line + (size_t)2 * p,
                   .allowed = line + (size_t)3 * p};
}

/* The given rows, as a matrix whose cross products are covariances. NULL weights
 * are equal. */
static double *take_rows(const ca_host *host, const double *const *columns, int count,
                         const int *rows, int n, const double *weights) {
  double *x = CA_NEW(host, double, (size_t)n *count), *roots = CA_NEW(host, double, n), total = 0;
  for (int i = 0; i < n; i++)
    total += weights ? weights[rows[i]] : 1;
  for (int i = 0; i < n; i++)
    roots[i] = sqrt((weights ? weights[rows[i]] : 1) / total);
  for (int k = 0; k < count; k++)
    gather(columns[k], rows, roots, n, x + (size_t)k * n);
  return x;
}

/* One kind of row: its columns in use, and which of its rows. */
typedef struct {
  const double **columns;
  int count, *rows;
} source;

static double *take_points(const ca_host *host, source from, int taken, int p, const double *origin,
                           const double *scales) {
  double *points = CA_NEW(host, double, taken *p);
  for (int k = 0; k < p; k++)
    for (int i = 0; i < taken; i++) {
      const int row = from.rows[spread_row(i, taken, from.count)];
      points[k * taken + i] = (from.columns[k][row] - origin[k]) * scales[k];
    }
  return points;
}

/* Lowers `highest` by how much more diffuse than chance the synthetic rows are. */
static double allow_for_diffuseness(const ca_host *host, source real, source made, int p,
                                    const double *scales, double highest) {
  const int taken = real.count < NEIGHBOUR_ROWS ? real.count : NEIGHBOUR_ROWS;
  const int batches = made.count / (taken - 1);
  const int drawn = (taken - 1) * (batches < NEIGHBOUR_BATCHES ? batches : NEIGHBOUR_BATCHES);
  if (drawn == 0)
    return highest;
  double *origin = CA_NEW(host, double, p);
  for (int k = 0; k < p; k++)
    origin[k] = real.columns[k][real.rows[0]];
  const double diffuseness =
      ca_diffuseness(host, take_points(host, real, taken, p, origin, scales), taken,
                     take_points(host, made, drawn, p, origin, scales), drawn, p);
  const double excess = fmax(diffuseness - 0.2 / sqrt(taken), 0);
  const double lowered = round(100 * highest / (1 + excess / HALVING_EXCESS)) / 100;
  return fmin(fmax(lowered, LEAST_FOR_DIFFUSENESS), highest);
}

ca_blend ca_choose_blend(const ca_host *host, const ca_table *table, const int *columns, int count,
                         const double *const *synthetic, int size, double highest) {
  source real = {CA_NEW(host, const double *, count), 0, CA_NEW(host, int, MAX_REAL_ROWS)};
  const source made = {CA_NEW(host, const double *, count),
                       size < MAX_SYNTHETIC_ROWS ? size : MAX_SYNTHETIC_ROWS,
                       CA_NEW(host, int, MAX_SYNTHETIC_ROWS)};
  real.count = pick_real_rows(table, columns, count, real.rows);
  if (count < 2 || real.count < count + SPARE_ROWS || made.count < 2)
    return (ca_blend){highest, -1};
  for (int k = 0; k < count; k++) {
    real.columns[k] = ca_column(table, columns[k]);
    made.columns[k] = synthetic[columns[k]];
  }
  for (int i = 0; i < made.count; i++)
    made.rows[i] = (int)spread_row(i, made.count, size);

  const moments m = new_moments(host, count, real.count);
  double *x = take_rows(host, real.columns, count, real.rows, real.count, table->weights);
  cross_products(x, real.count, count, m.real);
  cross_products(take_rows(host, made.columns, count, made.rows, made.count, NULL), made.count,
                 count, m.synthetic);
  /* A column that is constant on these rows drops out. */
  double *scales = CA_NEW(host, double, count);
  for (int k = 0; k < count; k++) {
    const double variance = m.real[(size_t)k * (count + 1)];
    scales[k] = variance > 0 ? 1 / sqrt(variance) : 0;
  }
  rescale(m.real, scales, count);
  rescale(m.synthetic, scales, count);
  find_optimism(host, &m, x, real.count, scales);

  highest = allow_for_diffuseness(host, real, made, count, scales, highest);
  ca_blend blend = search(&m, highest, CA_NEW(host, double, count));
  blend.worst = blend.worst < 0 ? -1 : columns[blend.worst];
  return blend;
}
