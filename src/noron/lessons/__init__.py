"""Lessons: small runs of the real engine, recorded step by step for a terminal or a page to show."""

from noron.lessons.catalogue import LESSONS, run_lesson
from noron.lessons.steps import CompetitionStep, Epoch, FitStep, Lesson, RecallStep, Run, SampleStep, Step

__all__ = [
    "LESSONS",
    "CompetitionStep",
    "Epoch",
    "FitStep",
    "Lesson",
    "RecallStep",
    "Run",
    "SampleStep",
    "Step",
    "run_lesson",
]
