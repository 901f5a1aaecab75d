"""Lessons: small runs of the real engine, recorded step by step for a terminal or a page to show."""

from noron.lessons.arithmetic import Working, worked
from noron.lessons.catalogue import LESSONS, run_lesson
from noron.lessons.frames import Frame, frame_at, progress
from noron.lessons.settings import Settings, read_address
from noron.lessons.steps import BatchStep, CompetitionStep, Epoch, FitStep, Lesson, RecallStep, Run, SampleStep, Step

__all__ = [
    "LESSONS",
    "BatchStep",
    "CompetitionStep",
    "Epoch",
    "FitStep",
    "Frame",
    "Lesson",
    "RecallStep",
    "Run",
    "SampleStep",
    "Settings",
    "Step",
    "Working",
    "frame_at",
    "progress",
    "read_address",
    "run_lesson",
    "worked",
]
