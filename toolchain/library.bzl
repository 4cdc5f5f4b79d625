"""A C++ library of this project: a folder's sources, with warnings as errors."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def folder_library(name, copts = [], **kwargs):
    cc_library(
        name = name,
        srcs = native.glob(["**/*.cc"], allow_empty = True),
        hdrs = native.glob(["**/*.h"], allow_empty = True),
        copts = ["-Wall", "-Wextra", "-Werror"] + copts,
        **kwargs
    )
