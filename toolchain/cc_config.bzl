"""Describes emcc to Bazel's C++ rules. A build variant is a set of the features here."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "action_config", "feature", "flag_group", "flag_set", "tool", "with_feature_set")
load("@emscripten//:facts.bzl", "INCLUDE_DIRECTORIES")

# For compiler and linker alike.
FEATURE_FLAGS = {
    "relaxed_simd": ["-mrelaxed-simd"],
    "sanitize": ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g2"],
    "simd": ["-msimd128"],
    "threads": ["-pthread"],
}

# No contraction: a product is fused with a sum only where the source says so.
_COMMON_FLAGS = ["-O2", "-DNDEBUG", "-fno-math-errno", "-ffp-contract=off"]
_CXX_FLAGS = ["-std=c++20", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"]

# Without SIMD a loop over vectors is already four copies of its body. Unrolling it further
# speeds up a few small ops, barely moves models, and takes the binary past 300 KB gzipped.
_SCALAR_FLAGS = ["-fno-unroll-loops"]

_COMPILE = [ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile]

def _flags(name, actions, flags, enabled, unless = []):
    return feature(
        name = name,
        enabled = enabled,
        flag_sets = [flag_set(
            actions = actions,
            flag_groups = [flag_group(flags = flags)],
            with_features = [with_feature_set(not_features = unless)],
        )],
    )

def _cc_config_impl(ctx):
    compilers = [
        action_config(action_name = name, enabled = True, tools = [tool(tool = ctx.file._emcc)])
        for name in _COMPILE
    ]
    archiver = action_config(
        action_name = ACTION_NAMES.cpp_link_static_library,
        enabled = True,
        implies = ["archiver_flags"],
        tools = [tool(tool = ctx.file._emar)],
    )
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "emscripten",
        compiler = "emscripten",
        target_cpu = "wasm32",
        target_libc = "musl",
        target_system_name = "wasm32-unknown-emscripten",
        action_configs = compilers + [archiver],
        cxx_builtin_include_directories = INCLUDE_DIRECTORIES,
        features = [
            _flags("common", _COMPILE, _COMMON_FLAGS, True),
            _flags("cxx", [ACTION_NAMES.cpp_compile], _CXX_FLAGS, True),
            _flags("scalar", _COMPILE, _SCALAR_FLAGS, True, unless = ["simd"]),
        ] + [_flags(name, _COMPILE, flags, False) for name, flags in FEATURE_FLAGS.items()],
    )

cc_config = rule(
    implementation = _cc_config_impl,
    attrs = {
        "_emar": attr.label(default = "@emscripten//:emar", allow_single_file = True),
        "_emcc": attr.label(default = "@emscripten//:emcc", allow_single_file = True),
    },
)
