"""Links one build variant: its .wasm file, and Emscripten's JavaScript (the glue).

js/module fetches the binary and starts the workers itself, so one glue serves Node and the web.
"""

load(":cc_config.bzl", "FEATURE_FLAGS")

_LINK_FLAGS = [
    "--no-entry",
    "-sALLOW_MEMORY_GROWTH",
    "-sDEFAULT_TO_CXX",
    "-sDYNAMIC_EXECUTION=0",
    "-sENVIRONMENT=web,worker",
    "-sEXPORTED_FUNCTIONS=_malloc,_free",
    # js/module/instantiate.ts names the exports, in far less than the glue's wrapper for each.
    "-sEXPORT_KEEPALIVE=0",
    "-sFILESYSTEM=0",
    "-sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory",
    "-sMAXIMUM_MEMORY=4GB",
    "-sMODULARIZE",
    "-sSTACK_SIZE=256KB",
    "-Wno-version-check",
]

_THREAD_FLAGS = [
    # js/module/threads.ts makes a memory of this size.
    "-sINITIAL_MEMORY=16MB",
    "-Wno-pthreads-mem-growth",
]

# The extra pass option keeps each MICRO_KERNEL a function of its own: see cc/simd/vec.h.
_OPTIMIZE = ["-O2", "-sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=19"]

# Each link is an output group.
_LINKS = {
    "quick": ["-O1", "--profiling-funcs"],
    "release": _OPTIMIZE,
}

_FEATURES = "//command_line_option:features"

# Only cc/threads and pthreadpool are compiled for threads, so a threaded build shares all other
# objects with its twin.
def _instruction_set_impl(_settings, attr):
    return {_FEATURES: [name for name in attr.build_features if name != "threads"]}

def _threading_impl(_settings, attr):
    return {_FEATURES: [name for name in attr.build_features if name == "threads"]}

_instruction_set = transition(implementation = _instruction_set_impl, inputs = [], outputs = [_FEATURES])
_threading = transition(implementation = _threading_impl, inputs = [], outputs = [_FEATURES])

def _archives(library):
    return [
        linked.static_library
        for linker_input in library[CcInfo].linking_context.linker_inputs.to_list()
        for linked in linker_input.libraries
    ]

def _link_flags(ctx):
    features = ctx.attr.build_features
    flags = _LINK_FLAGS + [flag for name in features for flag in FEATURE_FLAGS[name]]
    methods = ["cwrap", "wasmMemory"]
    if "threads" in features:
        flags += _THREAD_FLAGS + ["--js-library", ctx.file._threads_library]
        methods.append("PThread")
    return flags + ["-sEXPORTED_RUNTIME_METHODS=" + ",".join(methods)]

def _wasm_module_impl(ctx):
    # Nothing refers to the entry points, so their archive is linked whole.
    archives = _archives(ctx.attr.exports[0]) + _archives(ctx.attr._threads[0])
    inputs = ["-Wl,--whole-archive", archives[0], "-Wl,--no-whole-archive"] + archives[1:]

    groups = {}
    for link, flags in _LINKS.items():
        # One name for all builds, so that those with the same imports get the same glue.
        base = "{}/{}/module".format(ctx.label.name, link)
        glue = ctx.actions.declare_file(base + ".js")
        outputs = [glue, ctx.actions.declare_file(base + ".wasm")]
        ctx.actions.run(
            executable = ctx.file._emcc,
            arguments = [ctx.actions.args().add_all(inputs + _link_flags(ctx) + flags).add("-o", glue)],
            inputs = archives + [ctx.file._threads_library],
            outputs = outputs,
            mnemonic = "EmccLink",
            progress_message = "Linking %{output}",
            use_default_shell_env = True,
        )
        groups[link] = depset(outputs)
    return [DefaultInfo(files = groups["release"]), OutputGroupInfo(**groups)]

wasm_module = rule(
    implementation = _wasm_module_impl,
    attrs = {
        "build_features": attr.string_list(doc = "Keys of FEATURE_FLAGS."),
        "exports": attr.label(cfg = _instruction_set, providers = [CcInfo], mandatory = True),
        "_emcc": attr.label(default = "@emscripten//:emcc", allow_single_file = True),
        "_threads": attr.label(cfg = _threading, default = "//cc/threads"),
        "_threads_library": attr.label(default = ":threads_library.js", allow_single_file = True),
    },
)
