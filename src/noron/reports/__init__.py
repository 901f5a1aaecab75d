"""One HTML file that tells a reader who does not write code what a model does, and how far to trust it."""

from noron.reports.page import write_report

__all__ = ["write_report"]
