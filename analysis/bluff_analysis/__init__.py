"""Loads the results of bluff into pandas. Statistics come from `bluff report`, never from here."""

from bluff_analysis.results import load_turns

__all__ = ["load_turns"]
