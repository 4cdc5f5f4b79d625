"""A C++ library of this project: a folder's sources, with warnings as errors."""

load("@rules_cc//cc:defs.bzl", "cc_library")

WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-designated-field-initializers"]

def folder_library(name, copts = [], **kwargs):
    cc_library(
        name = name,
        srcs = native.glob(["**/*.cc"], allow_empty = True),
        hdrs = native.glob(["**/*.h"], allow_empty = True),
        copts = WARNINGS + copts,
        **kwargs
    )
