"""How good topics are, how they match between fits, and how many to ask for."""

from topicexplorer.quality.choosing import Choice, choose_k, recommend, search_k
from topicexplorer.quality.comparison import compare
from topicexplorer.quality.cooccurrence import coherence, document_npmi
from topicexplorer.quality.diagnostics import Flag, diagnose
from topicexplorer.quality.fit_check import FitCheck, check_fit
from topicexplorer.quality.intervals import wilson
from topicexplorer.quality.matching import Match, Matching, match_topics, stability
from topicexplorer.quality.measures import MEASURES, Measure, default_measure
from topicexplorer.quality.people import Agreement, agreement, intrusion_question
from topicexplorer.quality.sweeping import Trial, candidate_ks, lineage, sweep
from topicexplorer.quality.vectors import WordVectors, corpus_vectors, load_vectors, word_vector_coherence
from topicexplorer.quality.weights import diversity, top_words

__all__ = [
    "MEASURES",
    "Agreement",
    "Choice",
    "FitCheck",
    "Flag",
    "Match",
    "Matching",
    "Measure",
    "Trial",
    "WordVectors",
    "agreement",
    "candidate_ks",
    "check_fit",
    "choose_k",
    "coherence",
    "compare",
    "corpus_vectors",
    "default_measure",
    "diagnose",
    "diversity",
    "document_npmi",
    "intrusion_question",
    "lineage",
    "load_vectors",
    "match_topics",
    "recommend",
    "search_k",
    "stability",
    "sweep",
    "top_words",
    "wilson",
    "word_vector_coherence",
]
