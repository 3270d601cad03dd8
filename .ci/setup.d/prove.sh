# The solver behind prove and diff --prove.
command -v z3 >/dev/null || apt_install z3
