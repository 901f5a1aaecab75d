"""Every chart, defined once, for notebooks and reports alike. Each function returns a Plotly figure."""

from noron.charts.accuracy import calibration, confusion_matrix, predicted_against_actual
from noron.charts.explanations import effect, favors, importance
from noron.charts.forecasts import forecast
from noron.charts.gains import lift, profit
from noron.charts.learning import learning_curves
from noron.charts.maps import kohonen_map
from noron.charts.style import CONFIG
from noron.charts.trials import trials
from noron.charts.weights import network
from noron.messages import worded

__all__ = [
    "CONFIG",
    "calibration",
    "confusion_matrix",
    "effect",
    "favors",
    "forecast",
    "importance",
    "kohonen_map",
    "learning_curves",
    "lift",
    "network",
    "predicted_against_actual",
    "profit",
    "trials",
    "worded",
]
