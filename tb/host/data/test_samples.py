"""Reading samples and labels, and fitting them to a model's inputs."""

import gzip
import pickle
import struct
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from goldgate.data import InputSpec, fit_samples, read_samples
from goldgate.data.labels import class_numbers
from goldgate.errors import InputError
from goldgate.runs.output import output_folder

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 4, 5), dtype=np.uint8)
LABELS = np.array([2, 0, 1, 1, 0, 2])
GREY = InputSpec("image", (1, 4, 5))


def idx(array, code=0x08):
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def save(kind, folder):
    """The same samples in each format, as the arguments of `read_samples`."""
    x, y = folder / f"x.{kind}", folder / f"y.{kind}"
    if kind == "npy":
        np.save(x, np.asfortranarray(PIXELS))
        np.save(y, np.eye(3)[LABELS])
    elif kind == "npz":
        np.savez_compressed(x, x=PIXELS, y=LABELS, extra=np.zeros(2))
        return x, None
    elif kind == "csv":
        header = ",".join(["label", *(f"pixel{index}" for index in range(20))])
        rows = np.column_stack([LABELS, PIXELS.reshape(6, -1)])
        np.savetxt(x, rows, "%d", ",", header=header, comments="")
        return x, None
    elif kind == "txt":
        np.savetxt(x, PIXELS.reshape(6, -1), "%d")
        np.savetxt(y, LABELS)
    else:
        pack = gzip.compress if kind == "gz" else bytes
        x.write_bytes(pack(idx(PIXELS)))
        y.write_bytes(pack(idx(LABELS.astype(np.int32), 0x0C)))
    return x, y


@pytest.mark.parametrize("limit", [None, 4, 100])
@pytest.mark.parametrize("kind", ["npy", "npz", "csv", "txt", "idx", "gz"])
def test_every_format_gives_the_same_samples(tmp_path, kind, limit):
    samples = fit_samples(read_samples(*save(kind, tmp_path), limit), [GREY])
    assert samples.inputs["image"].dtype == np.float32
    assert np.array_equal(samples.inputs["image"], PIXELS[:limit, None] / np.float32(255))
    assert samples.labels.tolist() == LABELS[:limit].tolist()
    assert "8-bit pixels scaled to 0..1" in samples.notes


def test_a_limit_reads_no_further_and_a_short_file_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", PIXELS)
    (tmp_path / "x.idx").write_bytes(idx(PIXELS))
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-30])
        assert np.array_equal(read_samples(path, limit=2).inputs["x"], PIXELS[:2])
        with pytest.raises(InputError, match="cut short"):
            read_samples(path)


def test_pickles_are_never_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "loaded").mkdir, ()

    objects = np.array([Marker()])
    np.save(tmp_path / "x.npy", objects)
    np.savez(tmp_path / "x.npz", x=objects)
    (tmp_path / "x.pkl").write_bytes(pickle.dumps(objects))
    for name in ("x.npy", "x.npz", "x.pkl"):
        with pytest.raises(InputError, match="pickle"):
            read_samples(tmp_path / name)
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize(
    ("inputs", "labels", "message"),
    [
        ([[0.0], [np.nan]], None, "sample 1 holds NaN"),
        ([[np.inf], [0.0]], None, "sample 0 holds infinity"),
        (np.zeros((0, 3)), None, "no samples"),
        (np.zeros((3, 2)), [0, 1], "2 labels .* 3 samples"),
        (np.zeros((2, 2)), [0, 1, 1], "3 labels .* 2 samples"),
        (np.zeros((2, 2)), [0, np.nan], "sample 1 has the label nan"),
        (np.zeros((2, 2)), [[np.inf, 1], [0, 1]], "sample 0 has the label inf"),
        ({"a": np.zeros((2, 2)), "b": np.zeros((3, 2))}, None, "'a' has 2 samples, 'b' has 3"),
        ([[1.0], [1.0, 2.0]], None, "not one array"),
        ("no such file.npy", None, "cannot read no such file.npy"),
    ],
)
def test_bad_samples_are_named(inputs, labels, message):
    with pytest.raises(InputError, match=message):
        read_samples(inputs, labels)


def test_a_limit_neither_hides_a_wrong_label_count_nor_renumbers_classes(tmp_path):
    with pytest.raises(InputError, match="5 labels"):
        read_samples(PIXELS, LABELS[:5], limit=2)
    (tmp_path / "x.csv").write_text("a,b,class\n1,2,pear\n3,4,fig\n5,6,apple\n")
    samples = read_samples(tmp_path / "x.csv", limit=2)
    assert (samples.labels.tolist(), samples.classes) == ([2, 1], ("apple", "fig", "pear"))


def save_pictures(folder, names, pictures):
    for index, (name, picture) in enumerate(zip(names, pictures, strict=True)):
        (folder / name).mkdir(exist_ok=True)
        Image.fromarray(picture).save(folder / name / f"{index}.PNG")
        (folder / name / f"._{index}.png").write_text("left by a file manager")


def test_a_folder_of_pictures_takes_its_classes_from_the_subfolders(tmp_path):
    save_pictures(tmp_path, ["10", "10", "10", "2", "2", "7"], PIXELS)
    assert read_samples(tmp_path).labels.tolist() == [10, 10, 10, 2, 2, 7]
    some = fit_samples(read_samples(tmp_path, limit=3), [GREY])
    assert some.labels.tolist() == [10, 2, 7]
    assert np.array_equal(some.inputs["image"][:, 0], PIXELS[[0, 3, 5]] / np.float32(255))
    Image.fromarray(PIXELS[0].T).save(tmp_path / "7" / "turned.png")
    with pytest.raises(InputError, match=r"turned\.png is 5 high and 4 wide"):
        read_samples(tmp_path)


def test_pictures_take_the_models_layout_with_a_mean_and_std_for_each_channel(tmp_path):
    colour = PIXELS.reshape(2, 4, 5, 3)
    save_pictures(tmp_path, ["cat", "dog"], colour)
    pictures, mean, std = read_samples(tmp_path), [0.1, 0.2, 0.3], [1, 2, 4]
    expected = (colour / 255 - mean) / std
    last = fit_samples(pictures, [InputSpec("x", (4, 5, 3))], mean, std)
    first = fit_samples(pictures, [InputSpec("x", (3, 4, 5))], mean, std)
    np.testing.assert_allclose(last.inputs["x"], expected, atol=1e-6)
    np.testing.assert_allclose(first.inputs["x"], expected.transpose(0, 3, 1, 2), atol=1e-6)
    assert first.notes[-2:] == ("mean 0.1, 0.2, 0.3 subtracted", "divided by std 1, 2, 4")
    assert "colour pictures turned grey" in fit_samples(pictures, [GREY]).notes
    with pytest.raises(InputError, match="the mean has 2 values"):
        fit_samples(pictures, [InputSpec("x", (3, 4, 5))], [0, 0])
    with pytest.raises(InputError, match="above 0"):
        fit_samples(pictures, [GREY], std=0)


@pytest.mark.parametrize(
    ("shape", "remedy"),
    [((2, 4, 5, 3), "Transpose"), ((3, 4, 5), r"x\[None\]"), ((2, 61), "label"), ((2, 7), "row")],
)
def test_a_wrong_shape_names_both_shapes(shape, remedy):
    with pytest.raises(InputError, match=remedy) as error:
        fit_samples(read_samples(np.zeros(shape)), [InputSpec("x", (3, 4, 5))])
    assert "(3, 4, 5)" in str(error.value)
    assert str(shape[1:]) in str(error.value)


def test_an_integer_model_takes_its_own_type_as_codes_and_pixels_in_its_own_range():
    def fitted(values, pixel_max):
        spec = InputSpec("x", (4, 5), "int8", pixel_max)
        return fit_samples(read_samples(values), [spec]).inputs["x"]

    assert fitted(PIXELS.view(np.int8), 255).dtype == np.int8
    assert np.array_equal(fitted(PIXELS, 255), PIXELS)
    assert np.array_equal(fitted(PIXELS, 1), PIXELS / np.float32(255))
    with pytest.raises(InputError, match="--pixel-max 255"):
        fitted(PIXELS, None)


def test_several_inputs_go_by_name_or_in_order():
    specs = [InputSpec("left", (2,)), InputSpec("right", (2,))]
    zeros, ones = np.zeros((3, 2)), np.ones((3, 2))
    for source in ({"right": ones, "y": [0, 1, 0], "left": zeros}, (zeros, ones)):
        inputs = fit_samples(read_samples(source), specs).inputs
        assert [(name, array.sum()) for name, array in inputs.items()] == [
            ("left", 0),
            ("right", 6),
        ]
    with pytest.raises(InputError, match="takes left, right"):
        fit_samples(read_samples(zeros), specs)


@pytest.mark.parametrize("other", ["Caf\u00e9", "cafe\u0301", "caf\u00e9.", "\uff43af\u00e9"])
def test_a_class_spelled_in_two_ways_is_refused(other):
    with pytest.raises(InputError, match="look like one"):
        read_samples(np.zeros((3, 2)), ["caf\u00e9", "tea", other])
    assert read_samples(np.zeros((3, 2)), ["a", "A", "."]).labels.tolist() == [2, 1, 0]


def test_a_column_of_remarks_is_left_out(tmp_path):
    (tmp_path / "x.csv").write_text("a,Remarks,b,label\n1,checked,2,0\n3,,4,1\n5,new,6,1\n")
    samples = read_samples(tmp_path / "x.csv")
    assert samples.inputs["x"].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert "text left out: 'Remarks'" in samples.notes


def test_a_tiff_whose_offset_is_text_is_refused(tmp_path):
    Image.fromarray(PIXELS[0]).save(path := tmp_path / "picture.tif")
    as_number, as_text = (struct.pack("<HH", 273, kind) for kind in (4, 2))  # StripOffsets
    path.write_bytes(path.read_bytes().replace(as_number, as_text))
    with pytest.raises(InputError, match="cannot read the picture") as caught:
        read_samples(path)
    assert isinstance(caught.value.__cause__, TypeError)


def test_a_picture_that_claims_a_hundred_million_pixels_is_refused_unread(tmp_path):
    (path := tmp_path / "picture.pgm").write_bytes(b"P5 10000 10000 255 ")
    with pytest.raises(InputError, match="exceeds limit"):
        read_samples(path)


@pytest.mark.parametrize("names", [("X", "Y"), ("X_test", "Y_test")])
def test_arrays_named_in_capitals_keep_their_labels(names):
    given = dict(zip(names, (np.zeros((3, 4)), [2, 0, 1]), strict=True))
    assert read_samples(given).labels.tolist() == [2, 0, 1]


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_samples_of_the_models_own_type_are_in_memory_once(tmp_path, dtype):
    values = np.ones((2000, 1000), dtype)
    np.save(tmp_path / "x.npy", values)
    tracemalloc.start()
    try:
        fit_samples(read_samples(tmp_path / "x.npy"), [InputSpec("x", (1000,), dtype)])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.2 * values.nbytes  # a bytearray reserves an eighth more than it holds


def test_the_mean_and_std_leave_the_callers_array_alone():
    values = np.ones((2, 3), np.float32)
    fitted = fit_samples(read_samples(values), [InputSpec("x", (3,))], mean=3, std=2)
    assert (fitted.inputs["x"] == -1).all() and (values == 1).all()


@pytest.fixture
def numbered(tmp_path):
    """img0.png to img11.png, each filled with its own number."""
    (folder := tmp_path / "pictures").mkdir()
    for number in range(12):
        Image.fromarray(np.full((2, 2), number, np.uint8)).save(folder / f"img{number}.png")
    return folder


@pytest.mark.parametrize("limit", [None, 5])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("filename,label", "img{0}.png,{0}"),
        ("", "img{0}.png,{0}"),
        ("digit,image,note", "{0},img{0},seen"),
        ("id,kind", "C:\\data\\IMG{0}.JPG,{0}"),
        (",path,label", "{0},data/pictures/img{0}.png,{0}"),
    ],
)
def test_labels_go_by_the_pictures_names(numbered, csv, header, row, limit):
    labels = csv(header, [row.format(number) for number in range(13)[::-1]])
    samples = read_samples(numbered, labels, limit)
    assert samples.labels.tolist() == samples.inputs["x"][:, 0, 0, 0].tolist()


def test_class_names_with_no_header_go_by_the_pictures_names(numbered, csv):
    samples = read_samples(numbered, csv("", [f"img{n}.png,{'ab'[n % 2]}" for n in range(12)]))
    assert samples.labels.tolist() == (samples.inputs["x"][:, 0, 0, 0] % 2).tolist()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (("file,label", [f"img{n}.png,1" for n in range(11)]), "one row whose 'file' is img11"),
        (("file,label", [f"img{n % 12}.png,{n}" for n in range(13)]), "whose 'file' is img0"),
        (("file,label", [f"other{n}.png,1" for n in range(12)]), "whose 'file' is img0"),
        (("label", list("012345678901")), "img2.png could come before or after"),
        (range(12), "img2.png could come before or after"),
    ],
)
def test_labels_that_cannot_be_paired_with_pictures_are_refused(numbered, csv, labels, message):
    with pytest.raises(InputError, match=message):
        read_samples(numbered, csv(*labels) if isinstance(labels, tuple) else labels)


def test_labels_go_by_the_ids_of_a_table(csv):
    inputs = csv("id,a", ["7,0.5", "3,1.5", "5,2.5"])
    labels = csv("id,label", ["5,2", "7,0", "3,1"], "labels.csv")
    assert read_samples(inputs, labels).labels.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="out of order"):
        read_samples(np.zeros((3, 1)), labels)


@pytest.mark.parametrize("headers", [("", ""), (",a,b", ",label")])
def test_labels_go_by_a_column_of_names_that_has_no_name_itself(csv, headers):
    inputs = csv(headers[0], ["ann,1.5,2", "bob,3.5,4", "cy,5.5,6"])
    labels = csv(headers[1], ["cy,2", "ann,0", "bob,1"], "labels.csv")
    assert read_samples(inputs, labels).labels.tolist() == [0, 1, 2]


def test_the_same_row_numbers_in_two_orders_are_refused(csv):
    inputs = csv(",a", ["2,0.5", "0,1.5", "1,2.5"])
    labels = csv(",label", ["0,1", "1,2", "2,0"], "labels.csv")
    with pytest.raises(InputError, match="Name both 'id'"):
        read_samples(inputs, labels)


@pytest.fixture
def masked(tmp_path):
    """A folder of two pictures, and an empty one for their masks."""
    save_pictures(tmp_path, ["pictures"] * 2, PIXELS[:2])
    (tmp_path / "masks").mkdir()
    return tmp_path / "pictures", tmp_path / "masks"


@pytest.mark.parametrize("modes", [("L", "RGB"), ("RGB", "RGBA"), ("LA", "LA")])
def test_a_masks_grey_level_is_its_class_however_it_is_stored(masked, modes):
    for number, mode in enumerate(modes):
        Image.fromarray(PIXELS[number]).convert(mode).save(masked[1] / f"{number}.png")
    assert np.array_equal(read_samples(*masked).labels, PIXELS[:2, ..., None])


def test_masks_are_pictures_and_hide_nothing_in_their_alpha_channel(masked):
    for number in range(2):
        for suffix in ("json", "txt", "xml"):
            (masked[1] / f"{number}.{suffix}").write_text("left by a labelling tool")
    with pytest.raises(InputError, match=r"no mask for 0\.PNG"):
        read_samples(*masked)
    for number in range(2):
        Image.fromarray(np.dstack(PIXELS[:2])).save(masked[1] / f"{number}.png")
    with pytest.raises(InputError, match="partly transparent"):
        read_samples(*masked)


@pytest.mark.parametrize(("ink", "mode"), [(0, "RGBA"), (0, "LA"), (255, "RGBA")])
def test_ink_that_is_only_in_the_alpha_channel_is_seen(tmp_path, ink, mode):
    layers = [np.full_like(PIXELS[0], ink)] * (len(mode) - 1) + [PIXELS[0]]
    Image.fromarray(np.dstack(layers)).save(tmp_path / "ink.png")
    seen = read_samples(tmp_path / "ink.png").inputs["x"][0, :, :, 0]
    assert np.array_equal(seen, PIXELS[0] if ink else 255 - PIXELS[0])
    Image.fromarray(np.dstack(PIXELS[:4])).save(tmp_path / "photo.png")
    assert np.array_equal(
        read_samples(tmp_path / "photo.png").inputs["x"][0], np.dstack(PIXELS[:3])
    )


def test_the_output_folder_is_no_class(tmp_path):
    save_pictures(tmp_path, ["cat", "pig"], PIXELS[:2])
    with output_folder(tmp_path / "out"):
        assert read_samples(tmp_path).classes == ("cat", "pig")


def test_every_frame_and_every_picture_is_a_sample(tmp_path):
    first, *rest = map(Image.fromarray, PIXELS)
    for name in "ab":
        (tmp_path / name).mkdir()
    first.save(stack := tmp_path / "a/stack.tif", save_all=True, append_images=rest)
    samples = read_samples(stack, LABELS)
    assert np.array_equal(samples.inputs["x"][..., 0], PIXELS) and (samples.labels == LABELS).all()
    for name, format in (("x.jfif", "JPEG"), ("no suffix", "PNG")):
        first.save(tmp_path / "b" / name, format)
    (tmp_path / "b/notes.txt").write_text("BMI")
    assert read_samples(tmp_path).labels.tolist() == [0] * 6 + [1] * 2
    (tmp_path / "b/phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(InputError, match=r"cannot read the picture .*phone\.heic"):
        read_samples(tmp_path)


@pytest.mark.parametrize("last", [255, 300, -1, 0.5])
def test_a_limit_does_not_change_a_samples_scale(tmp_path, last):
    values = np.vstack([np.ones((80, 20), int), np.full((1, 20), last)])
    np.savetxt(tmp_path / "x.csv", values, "%g", ",")
    for source in (tmp_path / "x.csv", values):
        for limit in (None, 2):
            first = fit_samples(read_samples(source, limit=limit), [GREY]).inputs["image"].flat[0]
            assert first == np.float32(1) / (255 if last == 255 else 1)


def test_a_class_number_with_leading_zeros_is_that_class():
    numbers, _ = class_numbers(np.array(["02", "00", "10"]), "folders", ("0", "1", "2", "10"))
    assert numbers.tolist() == [2, 0, 3]
