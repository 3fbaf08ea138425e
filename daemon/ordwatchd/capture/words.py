"""Raw words and packed bits."""

from collections.abc import Iterator

from ordwatch.arrays import Samples
from ordwatchd.capture.containers import without_hdf5
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.file import BLOCK_BYTES, CaptureFile
from ordwatchd.formats.words import Words


def read_words(file: CaptureFile, format: Words) -> Decoded:
    word = format.word_bytes

    def require_whole(size: int) -> None:
        if size % word:
            raise file.error(
                f"its {size:,} bytes end inside a {word}-byte {format} sample; "
                "it is truncated, or --format is wrong"
            )

    def blocks() -> Iterator[Samples]:
        rest = b""
        size = BLOCK_BYTES * min(format.sample_bits, 8) // 8
        for data in without_hdf5(file, iter(lambda: file.read_some(size), b"")):
            data = rest + data
            end = len(data) - len(data) % word
            rest = data[end:]
            yield format.join([data[:end]])
        require_whole(file.position)

    require_whole(file.size or 0)
    length = None if file.size is None else format.samples_in(file.size)
    bits = None if format.dtype.kind == "f" else format.sample_bits
    return Decoded(format.dtype, blocks(), length, word_bits=bits)
