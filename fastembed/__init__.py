"""Text to vectors, many times faster at equal quality."""

from typing import TYPE_CHECKING

from fastembed.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from fastembed.counts.cooccurrence import Cooccurrence as Cooccurrence
    from fastembed.loading import load as load
    from fastembed.models.bert import Bert as Bert
    from fastembed.models.centroids import CentroidVectorizer as CentroidVectorizer
    from fastembed.models.doc2vec import Doc2Vec as Doc2Vec
    from fastembed.models.fasttext import FastText as FastText
    from fastembed.models.fasttext import load_facebook_model as load_facebook_model
    from fastembed.models.fasttext import save_facebook_model as save_facebook_model
    from fastembed.models.glove import GloVe as GloVe
    from fastembed.models.lda import LDA as LDA
    from fastembed.models.lsa import LSA as LSA
    from fastembed.models.ngram import NgramModel as NgramModel
    from fastembed.models.ngram import ngrams as ngrams
    from fastembed.models.ppmi import PPMI as PPMI
    from fastembed.models.vectorizers import CountVectorizer as CountVectorizer
    from fastembed.models.vectorizers import TfidfVectorizer as TfidfVectorizer
    from fastembed.models.word2vec import Word2Vec as Word2Vec
    from fastembed.text.corpus import Corpus as Corpus
    from fastembed.text.phrases import FrozenPhrases as FrozenPhrases
    from fastembed.text.phrases import Phraser as Phraser
    from fastembed.text.phrases import Phrases as Phrases
    from fastembed.text.preprocess import simple_preprocess as simple_preprocess
    from fastembed.text.sentences import LineSentence as LineSentence
    from fastembed.text.sentences import PathLineSentences as PathLineSentences
    from fastembed.text.sentences import Text8Corpus as Text8Corpus
    from fastembed.text.vocabulary import Vocabulary as Vocabulary
    from fastembed.training.callbacks import CallbackAny2Vec as CallbackAny2Vec
    from fastembed.training.callbacks import Checkpoint as Checkpoint
    from fastembed.training.tags import TaggedDocument as TaggedDocument
    from fastembed.training.tags import TaggedLineDocument as TaggedLineDocument
    from fastembed.vectors.facebook import load_facebook_vectors as load_facebook_vectors
    from fastembed.vectors.keyed import KeyedVectors as KeyedVectors
    from fastembed.vectors.nearest import nearest as nearest
    from fastembed.vectors.plots import plot_loss as plot_loss
    from fastembed.vectors.subword_vectors import FastTextKeyedVectors as FastTextKeyedVectors

__version__ = "0.1.0"

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    CallbackAny2Vec="training.callbacks",
    Checkpoint="training.callbacks",
    Corpus="text.corpus",
    KeyedVectors="vectors.keyed",
    Vocabulary="text.vocabulary",
    Word2Vec="models.word2vec",
    FastText="models.fasttext",
    FastTextKeyedVectors="vectors.subword_vectors",
    load_facebook_model="models.fasttext",
    load_facebook_vectors="vectors.facebook",
    save_facebook_model="models.fasttext",
    Doc2Vec="models.doc2vec",
    TaggedDocument="training.tags",
    TaggedLineDocument="training.tags",
    Bert="models.bert",
    Cooccurrence="counts.cooccurrence",
    GloVe="models.glove",
    PPMI="models.ppmi",
    Phrases="text.phrases",
    FrozenPhrases="text.phrases",
    Phraser="text.phrases",
    LineSentence="text.sentences",
    PathLineSentences="text.sentences",
    Text8Corpus="text.sentences",
    simple_preprocess="text.preprocess",
    CountVectorizer="models.vectorizers",
    TfidfVectorizer="models.vectorizers",
    CentroidVectorizer="models.centroids",
    LSA="models.lsa",
    LDA="models.lda",
    NgramModel="models.ngram",
    ngrams="models.ngram",
    load="loading",
    nearest="vectors.nearest",
    plot_loss="vectors.plots",
)
