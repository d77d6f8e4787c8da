import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import simulations as sim

PLANE = sim.TwoNorm(p=2)
X, Y = PLANE.sample(200, seed=0)
MODEL = sim.AdaBoost(sim.HalfSpaces(), 20).fit(X, Y)


def test_the_rings_are_on_the_points_of_low_margin():
    low = sim.margins(MODEL, X, Y) <= 0.3
    assert 0 < low.sum() < len(X)
    for data in ((X, Y), (PLANE,)):
        ax = sim.plot.regions(MODEL, *data, theta=0.3, m=200)
        assert np.array_equal(ax.collections[-1].get_offsets(), X[low])


def test_each_pixel_shows_its_label_and_whether_its_lead_is_small():
    (image,) = sim.plot.regions(MODEL, X, Y, theta=0.3).images
    (left, right, bottom, top), pixels = image.get_extent(), np.asarray(image.get_array())
    across, up = np.meshgrid(np.linspace(left, right, len(pixels)), np.linspace(bottom, top, len(pixels)))
    scores, pixels = MODEL.decision_function(np.c_[across.ravel(), up.ravel()]), pixels.reshape(-1, 3)
    assert np.array_equal(pixels[:, 0] > pixels[:, 2], scores > 0)  # Orange or blue.
    assert np.array_equal(pixels.min(axis=1) > 0.8, np.abs(scores) <= 0.3)


def test_another_librarys_vote_on_a_frame_with_three_labels_and_a_gap():
    frame, labels = (
        pd.DataFrame(X.copy(), columns=["cost in $", "b"]),
        np.array(list("uvw"))[np.arange(200) % 3],
    )
    frame.iloc[0, 0] = np.nan
    forest, ax = RandomForestClassifier(5, random_state=0).fit(frame, labels), plt.subplots()[1]
    assert sim.plot.regions(forest, frame, labels, ax=ax) is ax
    texts = [text.get_text() for text in ax.get_legend().texts]
    assert texts[:3] == ["u", "v", "w"] and "of 199" in texts[3] and ax.get_xlabel() == r"cost in \$"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((sim.TwoNorm(p=3),), "the data has 3"),
        ((X,), "both X and y"),
        ((PLANE, 0.1), "theta by name"),
        ((X, Y, 2), "theta must be"),
        ((pd.DataFrame({"a": [1, 2], "b": ["u", "v"]}), [1, -1]), "categorical"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        sim.plot.regions(MODEL, *arguments)
