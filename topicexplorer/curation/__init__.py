"""The analyst's decisions, and the topics that result from applying them to a fit."""
