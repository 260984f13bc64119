import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

np = pytest.importorskip("numpy")
Image = pytest.importorskip("PIL.Image")

from pydicom import Dataset, encaps, uid  # noqa: E402

from hilum import read  # noqa: E402
from hilum.nn import images  # noqa: E402
from hilum.nn.images import ImageError, read_image  # noqa: E402
from hilum.tasks.xray.study import study_of  # noqa: E402
from hilum.text.document import Document  # noqa: E402

RAMP = np.linspace(0, 1, 32 * 48).reshape(32, 48)


def dicom(pixels=None, photometric="MONOCHROME2", **tags):
    dataset = Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.ComputedRadiographyImageStorage, "1.2.3"
    dataset.set_pixel_data((RAMP * 4095).round().astype("uint16") if pixels is None else pixels, photometric, 12)
    dataset.update(tags)
    return dataset


def shown(dataset, tmp_path):
    dataset.save_as(tmp_path / "image", enforce_file_format=True)
    return read_image(tmp_path / "image")


def refusal(path):
    with pytest.raises(ImageError) as raised:
        read_image(path)
    return f"{raised.value.code}: {raised.value}"


@pytest.mark.parametrize(("name", "bits"), [("a.png", 8), ("a.png", 12), ("a.png", 16), ("a.tif", 14), ("a.jpg", 8)])
def test_every_depth_gives_the_same_greys(tmp_path, name, bits):
    Image.fromarray((RAMP * (2**bits - 1)).round().astype("uint8" if bits == 8 else "uint16")).save(tmp_path / name)
    grey = read_image((tmp_path / name).rename(tmp_path / "misnamed.dcm"))
    assert grey.dtype == np.float32 and np.allclose(grey, RAMP, atol=0.02)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA"])
def test_colour_files_give_greys(tmp_path, mode):
    Image.fromarray((RAMP * 255).round().astype("uint8")).convert(mode).save(tmp_path / "a.png")
    assert np.allclose(read_image(tmp_path / "a.png"), RAMP, atol=0.01)


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray((np.rot90(RAMP) * 255).astype("uint8")).save(tmp_path / "a.jpg", exif=exif)
    assert np.allclose(read_image(tmp_path / "a.jpg"), RAMP, atol=0.03)


def test_rescale_comes_before_the_window_and_inversion_after_it(tmp_path):
    tags = {"RescaleSlope": 2, "RescaleIntercept": -1000, "WindowCenter": [1000.5, 9], "WindowWidth": [2001, 9]}
    dataset = dicom(
        np.array([[0, 500, 750, 1500, 4000]], "uint16"), "MONOCHROME1", PresentationLUTShape="INVERSE", **tags
    )
    assert np.allclose(shown(dataset, tmp_path), [[1, 1, 0.75, 0, 0]])


def test_a_lookup_table_wins_over_a_window(tmp_path):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [3, 10, 12])
    table.add_new("LUTData", "US", [0, 819, 4095])
    dataset = dicom(np.array([[0, 10, 11, 12, 99]], "uint16"), VOILUTSequence=[table], WindowCenter=5, WindowWidth=5)
    assert np.allclose(shown(dataset, tmp_path), [[0, 0, 0.2, 1, 1]])


@pytest.mark.parametrize(
    "tags", [{}, {"WindowCenter": None, "WindowWidth": None}, {"WindowCenter": 0, "WindowWidth": 0}]
)
def test_without_a_window_the_whole_range_shows(tmp_path, tags):
    assert np.allclose(shown(dicom(**tags), tmp_path), RAMP, atol=1e-3)


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEG2000Lossless])
def test_compressed_pixels(tmp_path, syntax):
    dataset = dicom()
    dataset.compress(syntax)
    assert np.allclose(shown(dataset, tmp_path), RAMP, atol=1e-3)


def test_dicom_without_a_preamble(tmp_path):
    dataset = dicom()
    del dataset.file_meta
    dataset.save_as(tmp_path / "bare", implicit_vr=True)
    assert np.allclose(read_image(tmp_path / "bare"), RAMP, atol=1e-3)


def test_a_syntax_without_a_decoder_is_named(tmp_path):
    dataset = dicom()
    dataset.file_meta.TransferSyntaxUID, dataset.PixelData = uid.MPEG2MPML, encaps.encapsulate([b"ab"])
    dataset.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    assert "MPEG2" in refusal(tmp_path / "a.dcm")


def test_refusals_name_their_cause(tmp_path, monkeypatch):
    assert refusal(tmp_path / "none.png").startswith("image_missing")
    assert refusal(tmp_path).startswith("image_missing")
    (tmp_path / "text.png").write_text("FINDINGS: Clear.")
    assert "not a PNG" in refusal(tmp_path / "text.png")
    dicom(np.zeros((2, 4, 4), "uint16")).save_as(tmp_path / "cine.dcm", enforce_file_format=True)
    assert "several frames" in refusal(tmp_path / "cine.dcm")
    Image.new("L", (100, 100)).save(tmp_path / "large.png")
    dicom().save_as(tmp_path / "large.dcm", enforce_file_format=True)
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    assert all(refusal(tmp_path / name).startswith("image_too_large") for name in ("large.png", "large.dcm"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    suffix=st.sampled_from(["png", "jpg", "dcm"]),
    at=st.integers(0, 500),
    noise=st.binary(max_size=4),
    cut=st.booleans(),
)
def test_a_damaged_file_gives_greys_or_a_refusal(tmp_path_factory, suffix, at, noise, cut):
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    if suffix == "dcm":
        dicom().save_as(path, enforce_file_format=True)
    else:
        Image.fromarray((RAMP * 255).astype("uint8")).save(path)
    whole = path.read_bytes()
    path.write_bytes(whole[:at] + (b"" if cut else noise + whole[at + len(noise) :]))
    try:
        grey = read_image(path)
    except ImageError as error:
        assert str(path) in error.message
    else:
        assert grey.ndim == 2 and 0 <= grey.min() <= grey.max() <= 1


@pytest.mark.parametrize(
    ("tags", "code"),
    [
        ({"ViewPosition": "PA", "BodyPartExamined": "CHEST", "SeriesDescription": "Lateral"}, None),
        ({"SeriesDescription": "Chest PA and lateral"}, None),
        ({"ViewPosition": "RL"}, "lateral_view"),
        ({"SeriesDescription": "W Chest Lat"}, "lateral_view"),
        ({"BodyPartExamined": "KNEE"}, "not_chest_xray"),
        ({"BodyPartExamined": "CHEST", "Modality": "CT"}, "not_chest_xray"),
    ],
)
def test_the_header_tells_what_a_model_must_not_score(tmp_path, tags, code):
    dicom(**tags).save_as(tmp_path / "a.dcm", enforce_file_format=True)
    (tmp_path / "a.txt").write_text("Clear.")
    [report] = read(tmp_path)
    assert getattr(study_of(Document(report)), "code", None) == code


def test_the_reader_imports_no_torch():
    code = "import sys, hilum.nn.images; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
