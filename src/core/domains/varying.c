#include "varying.h"

#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

/* The Kalman filter's numbers for each row, which are the same for every column. */
typedef struct {
  /* How much of the state carries over from the row before, its variance before this row is seen,
   * and the inverse variance of this row's surprise. */
  double *carried, *expected, *precision;
} filter;

static filter new_filter(const ca_host *host, int rows) {
  return (filter){CA_NEW(host, double, rows), CA_NEW(host, double, rows),
                  CA_NEW(host, double, rows)};
}

static void plan_filter(ca_errors errors, int rows, const double *times, const double *weights,
                        const filter *f) {
  double variance = 0, gap = 0, decay = 1;
  for (int i = 0; i < rows; i++) {
    /* Most gaps equal the one before, which spares the power. */
    if (i > 0 && times[i] - times[i - 1] != gap) {
      gap = times[i] - times[i - 1];
      decay = pow(errors.persistence, gap);
    }
    const double carried = f->carried[i] = i > 0 ? decay : 0;
    variance = carried * carried * variance + (1 - carried * carried) * errors.lasting;
    f->expected[i] = variance;
    f->precision[i] = weights[i] / (weights[i] * variance + errors.noise);
    variance *= 1 - variance * f->precision[i];
  }
}

/* Writes each row's surprise: its value less what the earlier rows foretold. */
static void find_surprises(const filter *f, int rows, const double *values, double *surprises) {
  double state = 0;
  for (int i = 0; i < rows; i++) {
    state *= f->carried[i];
    surprises[i] = values[i] - state;
    state += f->expected[i] * f->precision[i] * surprises[i];
  }
}

typedef struct {
  filter filter;
  /* rows x (varying + columns), and its cross-products. */
  double *white, *products;
  /* A number for each row; varying x varying; and varying x columns. */
  double *roots, *factor, *explained;
} workspace;

/* Fills `products` with those of the terms and columns under the errors alone. Returns the log
 * determinant of the errors' covariance. */
static double whiten_domain(const ca_varying *model, int k, const workspace *w) {
  const ca_panel *panel = &model->panel;
  const int first = panel->starts[k], rows = panel->starts[k + 1] - first;
  const int width = model->varying + panel->columns;
  plan_filter(model->errors, rows, model->times + first, panel->weights + first, &w->filter);
  for (int i = 0; i < rows; i++)
    w->roots[i] = sqrt(w->filter.precision[i] / model->scales[k]);
  for (int j = 0; j < width; j++) {
    const double *column = j < model->varying
                               ? model->terms + (size_t)j * panel->rows
                               : panel->values + (size_t)(j - model->varying) * panel->rows;
    double *white = w->white + (size_t)j * rows;
    column += first;
    if (model->errors.lasting > 0) {
      find_surprises(&w->filter, rows, column, white);
      column = white;
    }
    for (int i = 0; i < rows; i++)
      white[i] = column[i] * w->roots[i];
  }
  ca_crossprod(width, width, rows, w->white, rows, w->white, rows, w->products, width,
               CA_OVERWRITE);
  ca_log(rows, w->roots, w->roots);
  double log_det = 0;
  for (int i = 0; i < rows; i++)
    log_det -= 2 * w->roots[i];
  return log_det;
}

static void add_domain(const ca_varying *model, int k, const workspace *w,
                       const ca_varying_sums *sums) {
  const size_t q = (size_t)model->varying, columns = (size_t)model->panel.columns;
  const size_t width = q + columns;
  double log_det = whiten_domain(model, k, w), *mean = sums->means + k * q;
  for (size_t j = 0; j < q; j++)
    for (size_t i = 0; i < q; i++)
      w->factor[i + j * q] = model->precision[i + j * q] + w->products[i + j * width];
  ca_invert_symmetric((int)q, w->factor, sums->covariances + k * q * q);
  for (size_t j = 0; j < q; j++)
    log_det += 2 * log(w->factor[j + j * q]);
  sums->log_dets[k] = log_det;
  memcpy(mean, w->products + (width - 1) * width, q * sizeof(double));
  ca_solve_cholesky((int)q, w->factor, mean);
  for (size_t j = 0; j < columns; j++) {
    const double *products = w->products + (q + j) * width;
    double *explained = memcpy(w->explained + j * q, products, q * sizeof(double));
    ca_solve_lower((int)q, w->factor, explained);
    for (size_t i = 0; i <= j; i++) {
      double left = products[q + i];
      for (size_t l = 0; l < q; l++)
        left -= explained[l] * w->explained[l + i * q];
      sums->products[j + i * columns] = sums->products[i + j * columns] += left;
      sums->squares[k] = left;
    }
  }
}

void ca_sum_domains(const ca_host *host, const ca_varying *model, const ca_varying_sums *sums) {
  const ca_panel *panel = &model->panel;
  const size_t q = (size_t)model->varying, columns = (size_t)panel->columns, width = q + columns;
  int most = 0;
  for (int k = 0; k < panel->domains; k++)
    if (panel->starts[k + 1] - panel->starts[k] > most)
      most = panel->starts[k + 1] - panel->starts[k];
  const workspace w = {new_filter(host, most),
                       CA_NEW(host, double, most *width),
                       CA_NEW(host, double, width *width),
                       CA_NEW(host, double, most),
                       CA_NEW(host, double, q *q),
                       CA_NEW(host, double, q *columns)};
  memset(sums->products, 0, columns * columns * sizeof(double));
  for (int k = 0; k < panel->domains; k++) {
    add_domain(model, k, &w, sums);
    if (k % 64 == 63)
      host->poll();
  }
}

/* The backward recursions are those of Durbin and Koopman's state smoother. */
void ca_smooth_errors(const ca_host *host, ca_errors errors, int rows, int columns,
                      const double *times, const double *weights, double *values,
                      double *variances) {
  const filter f = new_filter(host, rows);
  double *surprises = CA_NEW(host, double, rows), information = 0;
  plan_filter(errors, rows, times, weights, &f);
  for (int i = rows - 1; i >= 0; i--) {
    const double kept = 1 - f.expected[i] * f.precision[i];
    information = f.precision[i] + kept * kept * information;
    variances[i] = fmax(f.expected[i] * (1 - f.expected[i] * information), 0);
    information *= f.carried[i] * f.carried[i];
  }
  for (int j = 0; j < columns; j++, values += rows) {
    double later = 0;
    find_surprises(&f, rows, values, surprises);
    for (int i = rows - 1; i >= 0; i--) {
      later = f.precision[i] * surprises[i] + (1 - f.expected[i] * f.precision[i]) * later;
      values[i] += f.expected[i] * later - surprises[i];
      later *= f.carried[i];
    }
  }
}
