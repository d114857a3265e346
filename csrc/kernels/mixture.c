/* A document's topics by collapsed variational inference (CVB0: Asuncion et al. 2009): the Gibbs
 * step with expected counts in place of draws, so that nothing is random. */
#include "topics.h"

#include "vector.h"

/* The first pass leaves the document's other words out, so that it favours none by its position. */
FE_INLINE void update(const fe_mixture *d, int64_t i, int first, float *weights) {
    int stride = d->stride;
    const float *word = d->word_topics + (int64_t)d->words[i] * stride;
    const float *later = d->word_topics + (int64_t)d->words[FE_MIN(i + 4, d->n - 1)] * stride;
    float *share = d->shares + i * stride;
    vec sum = vzero(), count = vset(d->counts[i]), own = vset(FE_MIN(d->counts[i], 1));
    for (int k = 0; k < stride; k += LANES) {
        vec others = first ? vzero() : vmax(vsub(vload(d->sums + k), vmul(own, vload(share + k))), vzero());
        vec weight = vmul(vadd(others, vload(d->alpha + k)), vload(word + k));
        fe_prefetch(later + k);
        vstore(weights + k, weight);
        sum = vadd(sum, weight);
    }
    vec scale = vset(1 / FE_MAX(vsum(sum), 1e-37f));
    for (int k = 0; k < stride; k += LANES) {
        vec fresh = vmul(vload(weights + k), scale), gain = first ? fresh : vsub(fresh, vload(share + k));
        vstore(d->sums + k, vfma(count, gain, vload(d->sums + k)));
        vstore(share + k, fresh);
    }
}

float FE_NAME(fe_refine)(const fe_mixture *document, int first) {
    const fe_mixture d = *document;
    float *before = d.scratch, *weights = before + d.stride;
    for (int k = 0; k < d.stride; k++) before[k] = d.sums[k] = first ? 0 : d.sums[k];
    if (first)
        for (int64_t i = 0; i < d.n; i++) update(&d, i, 1, weights);
    else
        for (int64_t i = 0; i < d.n; i++) update(&d, i, 0, weights);
    vec moved = vzero();
    for (int k = 0; k < d.stride; k += LANES)
        moved = vadd(moved, vmax(vsub(vload(d.sums + k), vload(before + k)), vzero()));
    return vsum(moved);
}
