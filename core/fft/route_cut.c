/* A pass along lines that are too long for a block: a kernel for each run of stages, which also takes half of the
 * transform on either side. kernels/cut.c has the method. The lines pass through scratch memory, a batch at a time. */
#include "fft/chirp.h"
#include "fft/tile.h"

#include <math.h>

NEAP_EMBED(cut_source, "fft/kernels/cut.c");

enum { ALIGNED_LINES = 16 }; /* a batch of columns is a multiple of this, if it can be */

static const double most_bytes = 32 << 20; /* of a batch: a larger one is no faster */
/* Of scratch memory, in real fields: a complex line over Bluestein's span is more than twice its two real lines. */
static const double most_real_copies = 1.25;

typedef struct cut {
  fft_chain *chain;
  int axis;
  fft_method method;
  bool is_chirped; /* the matrix is Bluestein's span of the line */
  int64_t batch, batches;
  void *scratch;
} cut;

static int64_t span_of(const fft_method *method) { return method->outer.points * method->inner.points; }

static double line_bytes(const fft_chain *chain, int axis) {
  return (double)(span_of(&chain->fft->methods[axis]) * chain->fields * neap_fft_complex_size(chain->fft));
}

/* The complex lines in a batch. The batches are about equal. */
static int64_t choose_batch(const fft_chain *chain, int axis) {
  const neap_fft *fft = chain->fft;
  double room = most_bytes, fields = (double)(fft->grid->size * chain->fields * neap_fft_complex_size(fft)) / 2;
  if (!fft->is_complex) room = fmin(room, most_real_copies * fields);
  int64_t lines = neap_fft_complex_lines(fft, axis), most = (int64_t)fmax(1, room / line_bytes(chain, axis));
  if (most >= lines) return lines;
  int64_t unit = axis < fft->grid->rank - 1 && most >= ALIGNED_LINES ? ALIGNED_LINES : 1;
  most -= most % unit;
  int64_t batches = (lines + most - 1) / most;
  return (lines + batches * unit - 1) / (batches * unit) * unit;
}

/* One block serves every axis. */
static void *take_scratch(const fft_chain *chain) {
  const neap_fft *fft = chain->fft;
  double bytes = 0;
  for (int axis = 0; axis < fft->grid->rank; axis++)
    if (fft->methods[axis].route == FFT_CUT)
      bytes = fmax(bytes, (double)choose_batch(chain, axis) * line_bytes(chain, axis));
  return neap_fft_room(fft->run, &fft->shared->scratch, bytes);
}

typedef struct twiddles {
  int64_t strands, threads, span;
} twiddles;

/* A row for each of a thread's points r, and a column for each strand q: q r threads / span of a turn. */
static double twiddle(int64_t entry, const void *data) {
  const twiddles *t = data;
  return (double)(entry % t->strands * (entry / t->strands) * t->threads % t->span) / (double)t->span;
}

static void add_twiddles(const cut *c, const fft_tile *tile, neap_kernel *kernel) {
  const neap_fft *fft = c->chain->fft;
  const fft_rounds *rounds = &tile->rounds;
  const fft_length outer = c->method.outer;
  int64_t points = rounds->count ? rounds->points[outer.span > outer.points ? 0 : rounds->count - 1] : tile->points;
  twiddles t = {c->method.inner.points, outer.span / points, span_of(&c->method)};
  const char *name =
      neap_format(fft->run, "twiddles of %d by %d, %d apart", (int)outer.points, (int)t.strands, (int)t.threads);
  neap_kernel_pointer(kernel, "const cplx *", "fft_cut_twiddles",
                      neap_fft_phases(fft, name, points * t.strands, twiddle, &t));
}

/* A kernel over the matrix's rows or its columns. With no `part`, it multiplies by the chirp's modes. */
static neap_kernel *add_half(const cut *c, const fft_pass *part, bool is_inner, bool reads, bool writes) {
  const neap_fft *fft = c->chain->fft;
  const bool rows = c->axis == fft->grid->rank - 1, paired = neap_fft_is_paired(fft, c->axis);
  const bool mirrors = part && part->in_modes && (paired || fft->basis != NEAP_BASIS_PERIODIC);
  const int64_t strands = (is_inner ? c->method.outer : c->method.inner).points;
  const int64_t groups = mirrors ? (strands - fft->grid->axes[c->axis].count % strands % 2) / 2 + 1 : strands;
  const int64_t together = 1 + mirrors;
  fft_tile tile = neap_fft_choose_tile(
      c->chain, (fft_lines){.length = is_inner ? c->method.inner : c->method.outer,
                            .count = c->batch * groups * together,
                            .abreast = part || !rows,
                            .width = neap_fft_complex_size(fft) / together / (1 + (rows && paired)),
                            .together = together});
  fft_pass pass = part ? *part : (fft_pass){.axis = c->axis};
  fft_action *action = neap_fft_add_tiled(c->chain, pass, &cut_source, &tile, c->batches);
  if (!action) return NULL;
  action->is_batched = true;
  neap_kernel *kernel = action->kernel;
  neap_kernel_define(kernel, "FFT_STRANDS", "%d", (int)strands);
  neap_kernel_define(kernel, "FFT_GROUPS", "%d", (int)groups);
  neap_kernel_define(kernel, "FFT_TOGETHER", "%d", (int)together);
  neap_kernel_define(kernel, "FFT_INNER", "%d", is_inner);
  neap_kernel_define(kernel, "FFT_CUT_CHIRP", "%d", c->is_chirped);
  neap_kernel_define(kernel, "FFT_READS", "%d", reads);
  neap_kernel_define(kernel, "FFT_WRITES", "%d", writes);
  neap_kernel_define(kernel, "FFT_BATCH", "%d", (int)c->batch);
  neap_kernel_define(kernel, "FFT_BATCHES", "%d", (int)c->batches);
  neap_kernel_pointer(kernel, "cplx *", "fft_scratch", c->scratch);
  neap_kernel_integer(kernel, "fft_batch", 0);
  if (!is_inner) add_twiddles(c, &tile, kernel);
  return kernel;
}

static void add_convolution(const cut *c, int sign) {
  const neap_fft *fft = c->chain->fft;
  neap_kernel *kernel = add_half(c, NULL, true, true, true);
  neap_kernel_integer(kernel, "fft_sign", sign);
  neap_kernel_pointer(
      kernel, "const cplx *", "fft_cut_chirp_modes",
      neap_fft_chirp_modes(fft, fft->grid->axes[c->axis].count, c->method.outer.points, c->method.inner.points));
}

void neap_fft_route_cut(fft_chain *chain, fft_pass pass) {
  const neap_fft *fft = chain->fft;
  cut c = {chain, pass.axis, fft->methods[pass.axis], .batch = choose_batch(chain, pass.axis)};
  c.is_chirped = span_of(&c.method) > fft->grid->axes[pass.axis].count;
  c.batches = (neap_fft_complex_lines(fft, pass.axis) + c.batch - 1) / c.batch;
  c.scratch = take_scratch(chain);
  const int first = chain->action_count;
  for (fft_pass part = neap_fft_first_part(pass); part.steps; part = neap_fft_next_part(pass, part)) {
    const fft_step *transform = neap_fft_transform_after(pass, part);
    add_half(&c, &part, part.in_modes && !c.is_chirped, part.steps > pass.steps, transform);
    if (transform && c.is_chirped) add_convolution(&c, transform->sign);
  }
  const int end = chain->action_count;
  for (int64_t batch = 1; batch < c.batches; batch++)
    for (int i = first; i < end; i++) {
      fft_action again = chain->actions[i];
      again.batch = batch;
      *NEAP_APPEND(chain->actions, chain->action_count) = again;
    }
}
