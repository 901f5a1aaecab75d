"""Forecasting a quantity that has long, regular histories.

``outlook`` makes a classical forecast from each period, out of ``drivers``, ``seasons`` and ``smoothing``, which see
only what came before. Networks learn across all the series how that forecast errs (``correction``), and ``backtest``
weighs them, scores the result and sets its bands on the latest periods.
"""
