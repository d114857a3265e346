/* Runs GloVe's step and both products, as NEON and as portable C. Prints, for each, how much the
 * kernel changed and how much the two copies differ. */
#include <math.h>
#include <stdio.h>

#include "counts/glove.h"
#include "counts/product.h"

enum { N = 4 * 2 * 80 };

#define COMPARE(start, results) do { \
    double change = 0, difference = 0; \
    for (int i = 0; i < N; i++) \
        change += fabs(results[0][i] - start[i]), difference += fabs(results[0][i] - results[1][i]); \
    printf("%g %g\n", change, difference); \
} while (0)

#define PRODUCT(type) do { \
    type values[] = {2, -1, 3}, dense[N], out[2][N]; \
    for (int i = 0; i < N; i++) dense[i] = out[0][i] = out[1][i] = start[i]; \
    for (int isa = FE_PORTABLE; isa <= FE_NEON; isa++) { \
        fe_product p = {(int64_t[]){0, 2, 3}, (int32_t[]){0, 2, 1}, values, dense, out[isa], size, \
                        sizeof(type) == 8}; \
        fe_multiply_rows(isa, &p, 0, 2); \
    } \
    COMPARE(start, out); \
} while (0)

int main(void) {
    for (int size = 1; size <= 70; size++) {
        int stride = (size / 16 + 1) * 16;
        float start[N], weights[2][N];
        for (int i = 0; i < N; i++) start[i] = weights[0][i] = weights[1][i] = i / stride % 2 * 2 + sin(i) / 4;
        fe_glove model = {2 * stride, size, stride, 0.05, 2.3, 0.75};
        fe_record records[] = {{0, 1, 3}, {1, 1, -1}, {0, 0, 2}};
        fe_glove_sums sums = {0};
        for (int isa = FE_PORTABLE; isa <= FE_NEON; isa++)
            fe_glove_train(isa, &model, weights[isa], weights[isa] + 4 * stride, records, 3, 0, &sums);
        COMPARE(start, weights);
        PRODUCT(float);
        PRODUCT(double);
    }
}
