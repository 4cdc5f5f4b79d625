"""Writes the operator tests of the ONNX standard to the given file, a line of JSON each."""

import json
import sys
import warnings
from base64 import b64encode

import numpy
import onnx
from onnx.backend.test.case.node import collect_testcases

RANDOM_OPS = ("Bernoulli", "Multinomial", "Random")


def is_random(case):
    if "training_dropout" in case.name:
        return "zero_ratio" not in case.name
    return any(node.op_type.startswith(RANDOM_OPS) for node in case.model.graph.node)


def tensor_json(value):
    """None for what no typed array holds, such as strings, bfloat16 or a sequence."""
    if isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.to_array(value)
    if not isinstance(value, numpy.ndarray | numpy.generic):
        return None
    if value.dtype.isbuiltin != 1 or value.dtype.kind not in "biuf":
        return None
    data = b64encode(value.tobytes()).decode()
    return {"dtype": value.dtype.name, "shape": value.shape, "data": data}


def by_name(ports, values):
    return {port.name: tensor_json(value) for port, value in zip(ports, values)}


def case_json(case):
    feeds, results = case.data_sets[0]
    return {
        "name": case.name,
        "model": b64encode(case.model.SerializeToString()).decode(),
        "feeds": by_name(case.model.graph.input, feeds),
        "results": by_name(case.model.graph.output, results),
        "rtol": case.rtol,
        "atol": case.atol,
    }


def main(path):
    # Some cases overflow or divide by zero on purpose.
    warnings.simplefilter("ignore", RuntimeWarning)
    numpy.random.seed(0)
    with open(path, "w") as file:
        for case in collect_testcases():
            if not is_random(case):
                print(json.dumps(case_json(case)), file=file)


if __name__ == "__main__":
    main(sys.argv[1])
