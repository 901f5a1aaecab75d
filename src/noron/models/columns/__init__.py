"""Columns as a model sees them. ``inputs`` and ``targets`` state the contracts, and ``kinds`` lists the kinds."""
