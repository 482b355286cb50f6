"""The list of models. Their code is imported on first use, because scikit-learn takes a second to load."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from topicexplorer.errors import UserError

if TYPE_CHECKING:
    from topicexplorer.models.base import TopicModel


@dataclass(frozen=True)
class Entry:
    """Where a model's class is, and what the Model page says about it."""

    path: str
    title: str
    good_for: str

    def load(self) -> type["TopicModel"]:
        module, name = self.path.split(".")
        return getattr(import_module(f"topicexplorer.models.{module}"), name)


MODELS = {
    "lda": Entry("lda.LDA", "LDA", "The all-rounder: quick, readable topics for texts of a few sentences or more."),
    "semantic": Entry("semantic.Semantic", "Semantic", "Groups short texts by meaning, even with no word in common."),
    "hdp": Entry("hdp.HDP", "HDP", "Finds the number of topics itself."),
    "ctm": Entry("ctm.CTM", "Correlated topics", "Also learns which topics go together."),
    "ibp": Entry("ibp.IBPTopics", "Focused topics (IBP)", "Fewer topics a document and more distinct words a topic."),
    "mixture": Entry("mixture.UnigramMixture", "Mixture", "One topic a document: for very short texts, offline."),
    "online-lda": Entry("online_lda.OnlineLDA", "Online LDA", "Learns in batches: for huge or growing collections."),
    "nmf": Entry("nmf.NMF", "NMF", "Crisp topics from distinctive words, with no probabilities behind them."),
    "plsa": Entry("plsa.PLSA", "pLSA", "LDA's forerunner, with no priors: for comparison with older studies."),
    "lsi": Entry("lsi.LSI", "LSI", "Finds the main contrasts in a collection: each topic has two opposite poles."),
    "rlsi": Entry("rlsi.RegularizedLSI", "Regularised LSI", "Contrasts like LSI's, but sparse and so easier to read."),
    "unigram": Entry("unigram.Unigram", "Unigram", "One topic for everything: the baseline that others must beat."),
}


def model_class(name: str) -> type["TopicModel"]:
    """The estimator that a name such as "lda" stands for."""
    if name not in MODELS:
        raise UserError(f"There is no model called {name!r}. Choose one of: {', '.join(MODELS)}.")
    return MODELS[name].load()
