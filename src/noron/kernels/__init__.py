"""The compiled loops. This is the only package that imports Numba; callers check every shape first."""
