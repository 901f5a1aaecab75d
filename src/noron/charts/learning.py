"""How the error fell during training."""

from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from noron.charts.style import INK, MUTED, PALETTE, figure, key, label
from noron.errors import NoronError
from noron.messages import say
from noron.messages.entries import entry_for
from noron.models import TableModel

_WIDE_RANGE = 100  # Errors that span more than this factor get a logarithmic axis.


def learning_curves(model: Any) -> go.Figure:
    """Show the error by epoch on the training rows and any validation rows, for a table model or an MLP estimator.

    Examples
    --------
    >>> figure = noron.charts.learning_curves(model)
    """
    if isinstance(model, TableModel):
        traces = _of_table_model(model)
    elif hasattr(model, "loss_curve_"):
        validation = getattr(model, "validation_loss_curve_", None)
        curves = {say("charts.training-rows"): model.loss_curve_, say("charts.validation-rows"): validation}
        traces = [
            _line(list(range(1, len(errors) + 1)), errors, name, colour, name=name)
            for (name, errors), colour in zip(curves.items(), PALETTE, strict=False)
            if errors
        ]
    else:
        raise NoronError("charts.no-curves", name=type(model).__name__)
    errors = [error for trace in traces for error in trace.y if error is not None]
    wide = 0 < _WIDE_RANGE * min(errors, default=0) < max(errors, default=0)
    # A committee's networks stop at very different times, and the early ones would be squeezed into a corner.
    committee = isinstance(model, TableModel) and model.description.curves[1:]
    epochs = {"type": "log", "dtick": "D2", "minorloglabels": "complete"} if committee else {"rangemode": "tozero"}
    return figure(
        say("charts.learning"),
        traces,
        xaxis={"title": say("charts.epoch-axis")} | epochs,
        yaxis={"title": say("charts.error")} | ({"type": "log", "exponentformat": "power", "dtick": 1} if wide else {}),
        showlegend=True,
    )


def _of_table_model(model: TableModel) -> list[go.Scatter]:
    traces, kept, curves = [], [], model.description.curves
    for curve, colour in zip(curves, cycle(PALETTE)):
        name = label((say(code) if entry_for(code := f"charts.curve.{curve.name}") else curve.name).capitalize())
        group = {"legendgroup": name, "name": name}
        training = _line(curve.epochs, curve.training, say("charts.training", network=name), colour, **group)
        traces.append(training)
        if curve.validation:
            training.update(showlegend=False, line={"dash": "dot", "width": 1.5})
            traces.append(
                _line(curve.epochs, curve.validation, say("charts.validation", network=name), colour, **group)
            )
        errors = zip(curve.epochs, curve.validation or curve.training, strict=True)
        kept += sorted(errors, key=lambda point: abs(point[0] - curve.kept))[:1]
    if any(curve.validation for curve in curves):
        traces += [
            key(say("charts.validation-rows"), color=MUTED),
            key(say("charts.training-rows"), color=MUTED, dash="dot"),
        ]
    marks = go.Scatter(
        x=[epoch for epoch, _ in kept],
        y=[error for _, error in kept],
        name=say("charts.kept"),
        mode="markers",
        marker={"symbol": "circle-open", "size": 10, "color": INK, "line": {"width": 2}},
        hoverinfo="skip",
    )
    return [*traces, marks]


def _line(epochs: list[int], errors: list[float], about: str, colour: str, **more: Any) -> go.Scatter:
    return go.Scatter(
        x=epochs,
        y=errors,
        mode="lines" if len(errors) > 1 else "markers",
        line={"color": colour, "width": 2},
        hovertemplate=f"{about}<br>{say('charts.epoch')} %{{x}}: %{{y:.4g}}<extra></extra>",
        **more,
    )
