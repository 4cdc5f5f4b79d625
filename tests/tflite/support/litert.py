"""Writes TFLite files with LiteRT's own schema, and runs them in its interpreter.

Each line of input is a request in JSON, and gets one line in reply. Bytes are in base64.
"""

import base64
import json
import sys

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers


def build(value):
    """Makes the schema's objects of a description: see files.cjs."""
    if isinstance(value, list):
        return [build(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$enum" in value:
        return getattr(getattr(schema, value["$enum"]), value["name"])
    if "$bytes" in value:
        return np.frombuffer(base64.b64decode(value["$bytes"]), np.uint8)
    if "$map" in value:
        return np.frombuffer(flexbuffers.Dumps(value["$map"]), np.uint8)
    table = getattr(schema, value.pop("$table") + "T")()
    for field, item in value.items():
        if not hasattr(table, field):
            raise KeyError(f"{type(table).__name__} has no field {field}")
        setattr(table, field, build(item))
    return table


def write(model):
    builder = flatbuffers.Builder()
    builder.Finish(build(model).Pack(builder), b"TFL3")
    return base64.b64encode(builder.Output()).decode()


def decode(dtype, shape, data):
    return np.frombuffer(base64.b64decode(data), dtype).reshape(shape)


def encode(array):
    data = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.name, "shape": array.shape, "data": data}


def run(file, runs, xnnpack):
    """Feeds and results are lists, in the subgraph's order. The runs share their state."""
    kernels = "AUTO" if xnnpack else "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
    interpreter = Interpreter(
        model_content=base64.b64decode(file),
        experimental_op_resolver_type=OpResolverType[kernels],
        num_threads=1,
    )
    results = []
    for feeds in runs:
        inputs = interpreter.get_input_details()
        for port, feed in zip(inputs, feeds, strict=True):
            if list(port["shape"]) != feed["shape"]:
                interpreter.resize_tensor_input(
                    port["index"], feed["shape"], strict=True
                )
        interpreter.allocate_tensors()
        for port, feed in zip(inputs, feeds, strict=True):
            interpreter.set_tensor(port["index"], decode(**feed))
        interpreter.invoke()
        outputs = interpreter.get_output_details()
        results.append(
            [encode(interpreter.get_tensor(port["index"])) for port in outputs]
        )
    return results


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = {
            "result": {"write": write, "run": run}[request.pop("command")](**request)
        }
    except (KeyError, RuntimeError, ValueError) as error:
        reply = {"error": str(error)}
    print(json.dumps(reply), flush=True)
