"""LiteRT's side of half.py, which runs it under QEMU. It runs a model REPEAT times, and saves its outputs.

half_litert.py MODEL SAMPLE.npy OUTPUTS.npz REPEAT
"""

import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter

model, sample, saved, repeat = sys.argv[1:]
interpreter = Interpreter(model, num_threads=1)
interpreter.allocate_tensors()
interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.load(sample))
for _ in range(int(repeat)):
    interpreter.invoke()
np.savez(saved, *(interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()))
