"""cuwhy repro. Imports point down this list only.

command                  the command line, and the choice of a failure
program                  the C file, and what it cannot be written for
matmul, solver           cuBLASLt's descriptors; cuSOLVER's queries and workspaces
arguments                a call's scalars and buffers
source, helpers          C text as it is put together, and the functions that it may need
failures                 the failed calls of some logs
table                    signatures and enums

A name in the C file comes from the table, and a value from the log only as a number.
"""
