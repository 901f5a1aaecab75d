"""scikit-learn estimators. This is the only package that imports scikit-learn."""
