"""Small TensorFlow graphs that between them have each operator that picnn reads from TensorFlow Lite."""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

SHAPE = (6, 4, 3)


def weights(*shape: int) -> Any:
    return np.random.default_rng(sum(shape)).normal(0, 0.5, shape).astype(np.float32)


def maps(x: Any) -> Any:
    return tf.nn.conv2d(x, weights(3, 3, 3, 4), 1, "SAME") + weights(4)


def activations(x: Any) -> list[Any]:
    x = maps(x)
    hard_swish = x * tf.nn.relu6(x + 3) * (1 / 6)
    prelu = tf.nn.relu(x) + weights(1, 1, 4) * tf.nn.relu(-x)
    return [
        hard_swish,
        prelu,
        x * tf.sigmoid(x),
        tf.nn.leaky_relu(x, 0.1),
        tf.clip_by_value(x, -1, 1),
        tf.abs(x),
    ]


def arithmetic(x: Any) -> list[Any]:
    x = maps(x)
    gate = tf.sigmoid(tf.reduce_mean(x, (1, 2), keepdims=True))
    cells = tf.reshape(x, (1, -1, 4))
    return [
        x * gate + weights(4),
        (weights(6, 4, 1) - x) * weights(1, 4, 4),
        tf.maximum(x, gate),
        tf.reduce_mean(x, 2),
        tf.reduce_sum(x, 3),
        tf.reduce_max(x, 1),
        tf.nn.softmax(x),
        tf.matmul(cells, weights(4, 3)),
    ]


def moves(x: Any) -> list[Any]:
    x = maps(x)
    left, right = tf.split(x, [1, 3], 3)
    return [
        tf.concat([right, tf.sigmoid(left)], 3),
        tf.transpose(x, (0, 3, 1, 2))[:, ::-1, 1:5:2, -1, None],
        tf.stack(tf.unstack(right, axis=3)[::-1], 1),
        tf.nn.depth_to_space(x, 2),
        tf.nn.space_to_depth(left, 2),
        tf.gather(x, [3, 0, 1], axis=2),
        tf.pad(left, [[0, 0], [1, 0], [0, 1], [1, 1]]),
        tf.pad(left, [[0, 0], [2, 1], [1, 0], [0, 0]], "REFLECT"),
        tf.pad(left, [[0, 0], [2, 1], [1, 0], [0, 0]], "SYMMETRIC"),
    ]


def windows(x: Any) -> list[Any]:
    x = maps(x)[..., :2]
    old = tf.compat.v1.image
    return [
        tf.nn.conv2d_transpose(x, weights(3, 3, 1, 2), (1, 12, 8, 1), 2, "SAME") + 0.5,
        tf.nn.conv2d_transpose(x, weights(2, 3, 1, 2), (1, 12, 9, 1), 2, "VALID"),
        tf.nn.depthwise_conv2d(x, weights(3, 3, 2, 2), (1, 1, 1, 1), "SAME", dilations=(2, 2)),
        tf.nn.avg_pool2d(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, "VALID"),
        tf.image.resize(x, (9, 5)),
        tf.image.resize(x, (9, 5), "nearest"),
        old.resize_bilinear(x, (4, 7), align_corners=True),
        old.resize_bilinear(x, (8, 7)),
        old.resize_nearest_neighbor(x, (4, 7), align_corners=True),
    ]


def peaks(x: Any) -> list[Any]:
    """The place of each map's peak, and what another map has there, as pose models find them."""
    x = maps(x)[0]
    places = tf.argmax(tf.reshape(x, (-1, 4)), output_type=tf.int32)
    cells = tf.stack([places // 4, places % 4, tf.range(3, -1, -1)], 1)
    spread = tf.math.rsqrt(tf.math.squared_difference(x, 0.5) + 1)
    return [tf.cast(cells, tf.float32), tf.gather_nd(x, cells), spread, tf.math.l2_normalize(x, -1)]


def classifier(x: Any) -> list[Any]:
    return [tf.nn.softmax(tf.matmul(tf.reduce_mean(tf.nn.relu6(4 * maps(x)), (1, 2)), weights(4, 3) / 2))]


def sparse(x: Any) -> list[Any]:
    kernels = weights(1, 1, 4, 16)
    matrix = weights(96, 8) * np.repeat(weights(24, 8) > 0.4, 4, 0)
    x = maps(x)
    return [tf.nn.conv2d(x[:, :2], kernels * (kernels > 0.5), 1, "SAME"), tf.reshape(x, (1, -1)) @ matrix]


def pooled(x: Any) -> list[Any]:
    return [tf.reshape(tf.nn.max_pool2d(maps(x), 2, 2, "VALID"), (1, -1))]


def planes(x: Any) -> list[Any]:
    return [maps(tf.transpose(x, (0, 2, 3, 1)))]


def convert(graph: Callable[[Any], list[Any]], form: str, shape: tuple[int, ...] = SHAPE) -> bytes:
    function = tf.function(graph, autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec((1, *shape)))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function)
    if form == "sparse":
        converter.optimizations = [tf.lite.Optimize.EXPERIMENTAL_SPARSITY]
    elif form != "f32":
        samples = np.random.default_rng(0).random((20, 1, 1, *shape), np.float32)
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: map(list, samples)
        converter._experimental_disable_per_channel = form == "per-tensor"
    return bytes(converter.convert())


def edited(file: bytes, edit: Callable[[Any], None]) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(file, 0)
    edit(model)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def to_uint8(model: Any) -> None:
    """As the first converter wrote them: weights have a zero point, and only its range shows a ReLU6."""
    for tensor in model.subgraphs[0].tensors:
        if tensor.type == schema.TensorType.INT8:
            buffer = model.buffers[tensor.buffer]
            shift = 128 if buffer.data is None else 127
            tensor.type = schema.TensorType.UINT8
            tensor.quantization.zeroPoint = tensor.quantization.zeroPoint + shift
            if buffer.data is not None:
                buffer.data = (buffer.data.view(np.int8).astype(int) + shift).astype(np.uint8)
    for operator in model.subgraphs[0].operators:
        if isinstance(operator.builtinOptions, schema.Conv2DOptionsT):
            operator.builtinOptions.fusedActivationFunction = 0


def with_odd_scales(model: Any) -> None:
    """Weights get scales of zero and below, and the pool and the reshape after it change the scale."""
    graph = model.subgraphs[0]
    pool = next(one for one in graph.operators if isinstance(one.builtinOptions, schema.Pool2DOptionsT))
    own = graph.tensors[pool.outputs[0]].quantization
    own.scale, own.zeroPoint = 2 * own.scale, own.zeroPoint // 2 + 9
    conv = next(one for one in graph.operators if isinstance(one.builtinOptions, schema.Conv2DOptionsT))
    for index in conv.inputs[1:]:
        quantisation = graph.tensors[index].quantization
        quantisation.scale = quantisation.scale * np.array([1, 0, -1, 1], np.float32)


def with_metadata(model: Any) -> None:
    """It says that pixels go from -1 to 1, and that labels.txt names the classes."""
    builder = flatbuffers.Builder()

    def table(offsets: dict[int, int], byte: tuple[int, int] | None = None) -> int:
        builder.StartObject(8)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        if byte:
            builder.PrependUint8Slot(*byte, 0)
        return int(builder.EndObject())

    def listed(offset: int) -> int:
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    half = builder.CreateNumpyVector(np.array([127.5], np.float32))
    normalisation = table({1: table({0: half, 1: half})}, (0, 1))
    picture = table({3: table({1: table({})}, (0, 2)), 4: listed(normalisation)})
    scores = table({6: listed(table({0: builder.CreateString("labels.txt")}, (2, 2)))})
    builder.Finish(table({3: listed(table({2: listed(picture), 3: listed(scores)}))}), b"M001")
    model.metadata.append(schema.MetadataT(name="TFLITE_METADATA", buffer=len(model.buffers)))
    model.buffers.append(schema.BufferT(data=np.frombuffer(builder.Output(), np.uint8)))


def write(folder: Path) -> Iterator[Path]:
    graphs = activations, arithmetic, moves, windows
    files = {f"{graph.__name__}-{form}": convert(graph, form) for graph in graphs for form in ("f32", "int8")}
    files["peaks-f32"] = convert(peaks, "f32")
    files["sparse-f32"] = convert(sparse, "sparse")
    files["planes-f32"] = convert(planes, "f32", (3, *SHAPE[:2]))
    files["classifier-uint8"] = edited(convert(classifier, "per-tensor"), to_uint8)
    files["odd-scales-int8"] = edited(convert(pooled, "int8"), with_odd_scales)
    files["labelled-f32"] = edited(convert(classifier, "f32"), with_metadata)
    for name, file in files.items():
        (path := folder / f"{name}.tflite").write_bytes(file)
        if name == "labelled-f32":
            with zipfile.ZipFile(path, "a") as archive:
                archive.writestr(zipfile.ZipInfo("labels.txt"), "ant\nbee\nwasp\n")
        yield path
