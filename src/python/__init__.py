"""cuwhy report. Imports point down this list only.

repro/                                   cuwhy repro, which shares the sources and the output
command, output, options                 the command line and the exit status
markdown, text, page, lanes, markup      the formats, with perfetto; --json is the document itself
sentences, document                      a tally, ranked and trimmed for reading
pool, records, repeats, traces, events   blocks of lines into a tally, on several cores
tally                                    all that is kept, which is made of the next line's parts
timeline, flight, groups, ranking, shapes, memory, processes
sources, copies, reading, unreadable     names into files, each read once or named with the reason
extraction, wrappers                     records out of a job's other output
reader, compression, lines               a file into lines, and a line into records
fields, bounded, words                   checked values, a table of bounded size, and wording
"""

import sys

if sys.hexversion < 0x03080000:
    sys.stderr.write("cuwhy: report and repro need python3 to be 3.8 or later\n")
    sys.exit(126)
