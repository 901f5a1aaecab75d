import noron


def test_microsofts_recipe_takes_its_parameters(run):
    outcome = run("train old.csv --target Result --recipe microsoft --parameter hidden_node_ratio=0.5 -o small.noron")

    assert "Microsoft's neural network" in outcome.out
    assert noron.load("small.noron").description.microsoft.hidden_node_ratio == 0.5
    assert "What matters for Result" in run("explain small.noron").out


def test_a_parameter_needs_its_value(run):
    outcome = run("train old.csv --target Result --recipe microsoft --parameter SAMPLE_SIZE")

    assert outcome.status == 1
    assert "a name and its value" in outcome.err
