"""Calls every function with a huge argument in each place, and with too little memory to copy it.

A failed allocation ends this process, as it would end a server. A real server cannot be used,
because it makes copies of its own. Prints FUNCTION:PLACE for each call that gave a result.

Usage: huge_arguments.py LIBRARY INSTALL_SQL
"""

import ctypes
import itertools
import re
import resource
import sys
from pathlib import Path

HUGE = 16 << 20
MOST_ARGUMENTS = 5
# Each parameter accepts one of these, so that a call gets past it to the huge argument.
SMALL = (b"1", b"dns", b"org", b"2024-01-01")


class Arguments(ctypes.Structure):
    """The server's UDF_ARGS."""

    _fields_ = (
        ("count", ctypes.c_uint),
        ("types", ctypes.POINTER(ctypes.c_int)),
        ("values", ctypes.POINTER(ctypes.c_char_p)),
        ("lengths", ctypes.POINTER(ctypes.c_ulong)),
        ("maybe_null", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(ctypes.c_char_p)),
        ("attribute_lengths", ctypes.POINTER(ctypes.c_ulong)),
        ("extension", ctypes.c_void_p),
    )


def gives_result(function, returns, values):
    count = len(values)
    # The type 0 is a string.
    types, pointers = (ctypes.c_int * count)(), (ctypes.c_char_p * count)(*values)
    lengths = (ctypes.c_ulong * count)(*map(len, values))
    arguments = Arguments(count, types, pointers, lengths, None, pointers, lengths)
    text = (ctypes.create_string_buffer(255), ctypes.byref(ctypes.c_ulong()))
    is_null = ctypes.c_bool()
    result = text if returns == "STRING" else ()
    function(None, ctypes.byref(arguments), *result, ctypes.byref(is_null), None)
    return not is_null


def argument_lists(huge):
    for count in range(MOST_ARGUMENTS):
        for small in itertools.product(SMALL, repeat=count):
            for place in range(count + 1):
                yield (*small[:place], huge, *small[place:])


def main(library_path, script_path):
    library = ctypes.CDLL(library_path)
    functions = re.findall(r"EXISTS (\w+) RETURNS (\w+)", Path(script_path).read_text())
    huge_values = [byte * HUGE for byte in (b"\xff", b"9", b" ")]

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + HUGE // 2,) * 2)

    for name, returns in functions:
        calls = itertools.chain.from_iterable(map(argument_lists, huge_values))
        for values in calls:
            if gives_result(library[name], returns, values):
                print(f"{name}:{[len(value) for value in values].index(HUGE)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
