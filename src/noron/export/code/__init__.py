"""A model as text for people and compilers: a Python file, a C header, or equations."""
