"""LiteRT's side of half.py, which runs it under QEMU. It prints a model's outputs, or only runs it REPEAT times.

half_litert.py f32|half MODEL SAMPLE.npy [REPEAT]
"""

import json
import sys

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.options import CpuOptions, Options

# XNNPACK's TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16.
FORCE_FP16 = 4

precision, path, sample, *repeat = sys.argv[1:]
cpu = CpuOptions(num_threads=1, xnnpack_flags=FORCE_FP16 if precision == "half" else None)
model = CompiledModel.from_file(path, options=Options(cpu_options=cpu))
inputs = model.create_input_buffers(0)
outputs = model.create_output_buffers(0)
inputs[0].write(np.load(sample))
for _ in range(int(repeat[0]) if repeat else 1):
    model.run_by_index(0, inputs, outputs)
if not repeat:
    lengths = [np.prod(output.get_tensor_details()["shape"]) for output in outputs]
    values = [output.read(length, np.float32).tolist() for output, length in zip(outputs, lengths, strict=True)]
    print(json.dumps({"outputs": values}))
