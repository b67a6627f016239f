/* The FFT service, as <neap/fft.h> specifies it. docs/fft.md describes the routes that a pass can take. */
#ifndef NEAP_FFT_FFT_H
#define NEAP_FFT_FFT_H

#include "fft/lengths.h"
#include "kernel/kernel.h"

#include <neap/fft.h>

struct neap_fft {
  neap_run *run;
  const neap_grid *grid, *mode_grid;
  neap_basis basis;
  bool is_complex;
  bool is_half; /* real and periodic: the last axis keeps half of its modes */
  neap_type mode_type;
  fft_method methods[NEAP_MAX_RANK]; /* along each axis; on the CPU, lines are whole */
  struct fft_shared {
    const neap_block *scratch, *area; /* for lines, and for cuFFT */
    const struct fft_table *tables;   /* on the GPU */
  } * shared;                         /* by its chains, which run one after another */
};

extern const neap_fft_table neap_fft_functions;

const neap_fft *neap_fft_plan(neap_run *run, const neap_grid *grid, neap_basis basis, bool is_complex);
neap_field *neap_fft_modes_new(const neap_fft *fft);
void neap_fft_equip(const neap_fft *fft, neap_kernel *kernel);
neap_kernel *neap_fft_chain(const neap_fft *fft, const neap_source *source, const char *steps, int count,
                            neap_field *const *work);
void neap_fft_chain_work(neap_kernel *kernel, neap_field *const *work);
void neap_fft_chain_totals(neap_kernel *kernel, const char *stage, const char *how, neap_field *totals, int64_t first);
void neap_fft_chain_unless(neap_kernel *kernel, const neap_field *flags, int64_t index);
neap_status neap_fft_repeat(neap_kernel *kernel, int64_t times);

#endif
