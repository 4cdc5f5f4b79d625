"""Stands in for rules_cc, which in Bazel 7 only forwards to the native rules."""

# buildifier: disable=native-cc-library
cc_library = native.cc_library

# buildifier: disable=native-cc-toolchain
cc_toolchain = native.cc_toolchain

# buildifier: disable=native-cc-toolchain-suite
cc_toolchain_suite = native.cc_toolchain_suite
