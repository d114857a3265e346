"""Counting and training on the workers of a Dask cluster. The results are ordinary objects."""

from fastembed.runtime.extras import needs_extra

with needs_extra("dask", "training on a cluster"):
    from fastembed.distributed.jobs import cooccurrence, glove, word2vec

__all__ = ["cooccurrence", "glove", "word2vec"]
