"""From a map of ink to lines of numbers. Where shape leaves a choice, the recogniser's confidence makes it.

1. ``scale`` chooses a resolution, at which ``components`` finds the connected components. ``symbols`` joins
   the parts of any that a user has taught.
2. ``clutter`` drops frames and underlines, and ``merging`` rejoins broken digits.
3. ``lines`` groups the components into lines.
4. ``decoding`` turns each line into numbers made of ``glyphs``, after ``splitting`` has cut touching digits apart.
5. ``separators`` and ``specks`` check each decimal comma or point.

A picture of one symbol needs only ``crops``.
"""
