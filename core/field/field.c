#include "field/field.h"

#include "device/queue.h"

#include <stdlib.h>

const char *const neap_type_names[] = {"single", "double", "complex single", "complex double", "int32", "rgba"};

neap_field *neap_field_new(neap_run *run, const neap_grid *grid, neap_type type) {
  if (!grid) {
    neap_fail(run, "a field needs a grid");
    return NULL;
  }
  neap_block block = neap_pool_take(run, (double)grid->size * (double)neap_type_size(type));
  if (!block.data) return NULL;
  neap_field *field = neap_small(sizeof *field);
  *field = (neap_field){1, neap_pool_get_usage(run->context).requests, neap_grid_retain(grid), type, block};
  neap_defer(run, neap_field_drop, field);
  return field;
}

neap_field *neap_field_clone(neap_run *run, const neap_field *field) {
  neap_field *clone = neap_field_new(run, neap_field_grid(field), neap_field_type(field));
  return neap_field_copy(run, clone, field) ? NULL : clone;
}

const neap_field *neap_field_retain(const neap_field *field) {
  ((neap_field *)field)->references++;
  return field;
}

void neap_field_drop(void *pointer) {
  neap_field *field = pointer;
  if (!field || --field->references) return;
  neap_pool_return(field->block);
  neap_grid_drop((void *)field->grid);
  free(field);
}

const neap_grid *neap_field_grid(const neap_field *field) { return field ? field->grid : NULL; }

neap_type neap_field_type(const neap_field *field) { return field ? field->type : NEAP_DOUBLE; }

void *neap_field_data(const neap_field *field) { return field ? field->block.data : NULL; }

size_t neap_field_bytes(const neap_field *field) {
  return field ? (size_t)field->grid->size * neap_type_size(field->type) : 0;
}

neap_status neap_field_zero(neap_run *run, neap_field *field) {
  if (!field) return neap_fail(run, "there is no field to zero");
  return neap_queue_zero(run, field->block.data, neap_field_bytes(field));
}

neap_status neap_field_copy(neap_run *run, neap_field *to, const neap_field *from) {
  if (!to || !from || neap_field_bytes(to) != neap_field_bytes(from))
    return neap_fail(run, "a copy needs two fields of one size");
  return neap_queue_copy(run, to->block.data, from->block.data, neap_field_bytes(to), NEAP_ON_DEVICE);
}

/* Where `count` elements from `first` start, or NULL if there is nothing to move. */
static char *span(neap_run *run, const neap_field *field, int64_t first, int64_t count) {
  if (!field || first < 0 || count < 0 || count > field->grid->size - first) {
    neap_fail(run, "%lld elements from %lld are outside the field", (long long)count, (long long)first);
    return NULL;
  }
  return count ? (char *)field->block.data + (size_t)first * neap_type_size(field->type) : NULL;
}

neap_status neap_field_write(neap_run *run, neap_field *field, int64_t first, int64_t count, const void *from) {
  char *to = span(run, field, first, count);
  return to ? neap_queue_copy(run, to, from, (size_t)count * neap_type_size(field->type), NEAP_TO_DEVICE) : run->status;
}

neap_status neap_field_read(neap_run *run, const neap_field *field, int64_t first, int64_t count, void *to) {
  const char *from = span(run, field, first, count);
  return from ? neap_queue_copy(run, to, from, (size_t)count * neap_type_size(field->type), NEAP_TO_HOST) : run->status;
}

void *neap_field_download(neap_run *run, const neap_field *field) {
  void *elements = neap_allocate(run, neap_field_bytes(field), 1);
  return neap_field_read(run, field, 0, neap_grid_size(neap_field_grid(field)), elements) ? NULL : elements;
}

double neap_element(const void *elements, neap_type type, int64_t index, int part) {
  if (type == NEAP_RGBA) return ((const uint8_t *)elements)[4 * index + part];
  if (neap_type_is_complex(type))
    index = 2 * index + part;
  else if (part)
    return 0;
  if (type == NEAP_INT32) return ((const int32_t *)elements)[index];
  return neap_type_is_single(type) ? ((const float *)elements)[index] : ((const double *)elements)[index];
}
