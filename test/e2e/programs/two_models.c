// Prints second(first(x)), for two models of four floats with no workspace.

#include "check.h"
#include "first.h"
#include "second.h"

int main(void) {
  first *a;
  second *b;
  CHECK(first_create(1, &a) == FIRST_OK && second_create(2, &b) == SECOND_OK);
  float x[4] = {1, 2, 3, 4}, y[4], z[4];
  CHECK(first_run(a, (const void *[]){x}, (void *[]){y}, NULL) == FIRST_OK);
  CHECK(second_run(b, (const void *[]){y}, (void *[]){z}, NULL) == SECOND_OK);
  printf("%g %g %g %g", z[0], z[1], z[2], z[3]);
  first_destroy(a);
  second_destroy(b);
}
