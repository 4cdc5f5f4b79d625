"""Stands in for rules_java, which Bazel loads even when no Java is built."""

def rules_java_dependencies():
    pass

def rules_java_toolchains():
    pass
