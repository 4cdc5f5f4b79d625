workspace(name = "tfjs_wasm_kernels")

load("//third_party:pinned_source.bzl", "pinned_source")
load("//toolchain:emscripten.bzl", "emscripten_repository")

local_repository(
    name = "rules_cc",
    path = "toolchain/stand_ins/rules_cc",
)

emscripten_repository(name = "emscripten")

register_toolchains("//toolchain")

[
    pinned_source(
        name = name,
        build_file = "//third_party:{}.BUILD".format(name),
    )
    for name in [
        "fxdiv",
        "pthreadpool",
        "xnnpack",
    ]
]
