"""Finds the installed Emscripten, and reads the facts that Bazel shares with JavaScript."""

_WRAPPER = """#!/bin/sh
export PATH='{prefix}/bin':"$PATH" EM_BINARYEN_ROOT='{binaryen}' EM_CACHE='{cache}'
exec '{prefix}/bin/{tool}' "$@"
"""

_TOOLS = ["emcc", "emar", "node"]

def _emscripten_repository_impl(ctx):
    prefix = ctx.getenv("EMSCRIPTEN_PREFIX")
    if not prefix:
        fail("EMSCRIPTEN_PREFIX is not set. Build with `npm run build`, which installs Emscripten.")
    binaryen = ctx.getenv("EM_BINARYEN_ROOT")
    cache = ctx.getenv("EM_CACHE")
    for tool in _TOOLS:
        ctx.file(tool, _WRAPPER.format(prefix = prefix, binaryen = binaryen, cache = cache, tool = tool))
    ctx.file("BUILD.bazel", "exports_files({})\n".format(_TOOLS))
    facts = {
        "BUILDS": json.decode(ctx.read(Label("//:builds.json"))),
        "INCLUDE_DIRECTORIES": [cache, prefix],
        "VERSION": json.decode(ctx.read(Label("//:package.json")))["version"],
    }
    ctx.file("facts.bzl", "".join(["%s = %r\n" % fact for fact in facts.items()]))

emscripten_repository = repository_rule(implementation = _emscripten_repository_impl)
