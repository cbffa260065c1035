"""Both kernels, against neural-tangents and against finite networks."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from simbias import data, gp, training
from simbias._core.limits import cores

RNG = np.random.default_rng(0)
IMAGES = RNG.normal(0.2, 1, (21, 11, 12, 3))


@pytest.fixture
def stax(optional):
    return optional(gp.load_stax)


def stax_cnn(filters, paddings, sigma_w, sigma_b, convention):
    stax, layers = gp.load_stax(), []
    for side, padding in zip(filters, paddings, strict=True):
        gain = side if convention == "code" else 1
        layers += [
            stax.Conv(
                1, (side, side), padding=padding.upper(), W_std=gain * sigma_w, b_std=sigma_b
            ),
            stax.Relu(),
        ]
    return stax.serial(*layers, stax.Flatten(), stax.Dense(1, sigma_w, sigma_b))


@pytest.mark.parametrize(
    ("filters", "paddings", "sigma_w", "sigma_b", "convention"),
    [
        ((5, 2, 5, 2), ("valid", "same") * 2, 1, 1, "code"),
        ((5, 2, 5, 2), ("valid", "same") * 2, 1.4, 0, "text"),
        ((3, 4, 1, 7, 2), ("same", "same", "valid", "same", "valid"), 2, 0.3, "text"),
        ((11,), ("valid",), 0.5, 0.1, "code"),
        ((), (), 1, 0.5, "code"),
    ],
)
@pytest.mark.usefixtures("stax")
def test_the_cnn_kernel_matches_neural_tangents(filters, paddings, sigma_w, sigma_b, convention):
    expected = gp.stax_kernel(
        stax_cnn(filters, paddings, sigma_w, sigma_b, convention), IMAGES, batch=16
    )
    options = {"filters": filters, "paddings": paddings}
    found = gp.cnn_kernel(IMAGES, sigma_w, sigma_b, convention, **options)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert np.array_equal(found, found.T)
    cross = gp.cnn_kernel(IMAGES[:3], sigma_w, sigma_b, convention, other=IMAGES[2:], **options)
    np.testing.assert_allclose(cross, expected[:3, 2:], rtol=1e-6)


@pytest.mark.parametrize("depth", [0, 1, 4])
def test_the_dense_kernel_matches_neural_tangents(stax, depth):
    model = stax.serial(*[stax.Dense(1, 1.5, 0.3), stax.Relu()] * depth, stax.Dense(1, 1.5, 0.3))
    x = RNG.normal(size=(600, 5))
    expected = gp.stax_kernel(model, x, batch=256)
    np.testing.assert_allclose(gp.fc_kernel(x, depth, 1.5, 0.3), expected, atol=1e-9)
    np.testing.assert_allclose(
        gp.fc_kernel(x[:7], depth, 1.5, 0.3, other=torch.tensor(x)), expected[:7], atol=1e-9
    )


@pytest.mark.parametrize(
    ("filters", "convention"), [((3, 2), "code"), ((3, 2), "text"), ((), "code")]
)
def test_wide_torch_networks_have_the_kernel(filters, convention):
    x, covariances = IMAGES[:4, :5, :5], []
    for seed in range(40):
        model = training.classifier(
            x.shape[1:], 256, seed=seed, filters=filters, prior=(1.3, 0.4), convention=convention
        )
        h = model[:-2](torch.tensor(x, dtype=torch.float32)).detach().numpy()
        covariances.append(0.4**2 + model[-2].weight.square().mean().item() * h @ h.T)
    kernel = (
        gp.cnn_kernel(x, 1.3, 0.4, convention, filters=filters)
        if filters
        else gp.fc_kernel(x, 1, 1.3, 0.4)
    )
    error = np.std(covariances, axis=0) / np.sqrt(len(covariances))
    assert (np.abs(np.mean(covariances, axis=0) - kernel) < 4 * error).all() and (
        error < 0.04 * kernel
    ).all()


@given(st.sampled_from([gp.fc_kernel, gp.cnn_kernel]), st.sampled_from([0, 1]), st.integers(0, 99))
def test_repeated_blank_and_opposite_inputs_give_a_finite_covariance(kernel_of, sigma_b, seed):
    image = np.random.default_rng(seed).normal(size=(10, 10)) * (np.arange(10) > 5)
    kernel = kernel_of([image, image, 0 * image, -image], sigma_b=sigma_b)
    assert np.isfinite(kernel).all() and kernel[0, 1] == pytest.approx(kernel[0, 0])
    assert np.linalg.eigvalsh(kernel).min() > -1e-6 * kernel.max()
    assert kernel[2].any() == bool(sigma_b)


def test_memory_is_the_result_and_a_little():
    x = RNG.normal(size=(4000, 3))
    tracemalloc.start()
    kernel = gp.fc_kernel(x, depth=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < kernel.nbytes + 20e6 * cores()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"images": IMAGES[:, :6]}, "too small"),
        ({"images": IMAGES[:, 0, 0]}, "shape"),
        ({"images": np.ones((2, 1, 28, 28)), "paddings": ["same"] * 4}, "height, width, channels"),
        ({"images": np.moveaxis(IMAGES, -1, 1)}, "height, width, channels"),
        ({"images": IMAGES * np.nan}, "NaN"),
        ({"images": np.full((2, 12, 12), 255, np.uint8)}, "Divide"),
        ({"other": IMAGES[..., :1]}, "one shape"),
        ({"paddings": ["same"]}, "one padding"),
        ({"sigma_w": 0}, "sigma_w"),
        ({"convention": "paper"}, "code, text"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        gp.cnn_kernel(**{"images": IMAGES} | arguments)


def test_a_kernel_too_large_in_size_or_value_is_refused():
    with pytest.raises(MemoryError, match="8,000.0 GB"):
        gp.fc_kernel(np.zeros((10**6, 1)))
    with pytest.raises(FloatingPointError, match="overflows"):
        gp.cnn_kernel(IMAGES, sigma_w=1e6)


def test_the_ntk_of_a_linear_network_has_a_closed_form(stax):
    x = IMAGES[:5, 0, 0]
    ntk = gp.stax_kernel(stax.serial(stax.Dense(1), stax.Dense(1)), x, other=x[:2], kind="NTK")
    np.testing.assert_allclose(ntk, 2 * x @ x[:2].T / 3)


@pytest.mark.filterwarnings("ignore:`FanIn` layers assume")
def test_pooling_and_residual_models_work_in_batches(stax):
    branch = stax.serial(stax.Relu(), stax.Conv(3, (3, 3), padding="SAME"))
    body = [
        stax.Conv(3, (1, 1)),
        stax.FanOut(2),
        stax.parallel(branch, stax.Identity()),
        stax.FanInSum(),
    ]
    model, x = stax.serial(*body, stax.GlobalAvgPool(), stax.Dense(1)), IMAGES[:5, :4, :4]
    whole = model[2](x.astype(np.float32), None, "nngp")
    np.testing.assert_allclose(gp.stax_kernel(model, x, batch=2), whole, atol=1e-5)
    with pytest.raises(ValueError, match="spatial axes"):
        gp.stax_kernel(stax.serial(*body), x)


def test_tensorflow_is_never_imported(stax, tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise SystemExit('TensorFlow was imported')")
    code = "from simbias import gp; gp.load_stax().Dense(1)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_without_neural_tangents_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "neural_tangents", None)
    with pytest.raises(ImportError, match="optional.*python -m simbias.gp.install.*3.14"):
        gp.load_stax()


def test_rounding_in_the_cnn_kernel_does_not_move_ln_p(stax):
    """The "text" kernel with the step is the most delicate: its correlations are all near 1."""
    images = data.images(128)
    exact = gp.stax_kernel(
        stax_cnn((5, 2, 5, 2), ("valid", "same") * 2, 1, 1, "text"), images.pixels
    )
    ours = gp.cnn_kernel(images.pixels, convention="text")
    assert gp.log_probability(ours, images.labels).log_p == pytest.approx(
        gp.log_probability(exact, images.labels).log_p, rel=1e-4
    )


@pytest.mark.parametrize(("name", "activate"), [("relu", lambda z: z * (z > 0)), ("sine", np.sin)])
def test_a_layer_with_its_own_bias_matches_sampled_units(name, activate):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 5))
    hidden = activate(x @ rng.normal(0, 1.3 / 5**0.5, (5, 10**6)) + rng.normal(0, 0.7, 10**6))
    sampled = 0.2**2 + 1.3**2 * hidden @ hidden.T / 10**6
    np.testing.assert_allclose(
        gp.fc_kernel(x, 1, 1.3, [0.7, 0.2], activation=name), sampled, atol=0.02
    )
    with pytest.raises(ValueError, match="one a layer"):
        gp.fc_kernel(x, 2, 1.3, [0.7, 0.2])


def test_a_processor_with_narrow_vectors_gets_the_same_kernel(tmp_path):
    np.save(path := tmp_path / "array.npy", IMAGES)
    code = (
        "import sys, numpy as np; from simbias import gp; from simbias.gp import pairs; "
        "np.save(sys.argv[1], gp.cnn_kernel(np.load(sys.argv[1]))); print(pairs.WIDE)"
    )
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert int(subprocess.check_output([sys.executable, "-c", code, path], env=plain)) == 8
    np.testing.assert_allclose(np.load(path), gp.cnn_kernel(IMAGES), rtol=1e-6)
