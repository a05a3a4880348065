"""Pictures on which arithmetic goes wrong, as raw files. A case is checked on three frames, so each album has three."""
import numpy

DTYPES = {"8U": "uint8", "16U": "uint16", "16S": "int16", "32F": "float32"}
LARGEST_FLOAT = float(numpy.finfo("float32").max)


def levels(dtype):
    """Black and white."""
    return (0, 255) if dtype == "float32" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)


def noise(shape, dtype, draw):
    return draw.uniform(*levels(dtype), shape)


def flat(shape, dtype, draw):
    return numpy.full(shape, draw.uniform(*levels(dtype)))


def zeros(shape, dtype, draw):
    return numpy.zeros(shape)


def tied(shape, dtype, draw):
    """Three equal bars at even steps: equal extremes, gradients and variances, and means that end in a half."""
    bars = numpy.arange(shape[0]) * 3 // shape[0]
    return numpy.broadcast_to((100 + draw.integers(1, 30) * bars)[:, None, None], shape)


def white(shape, dtype, draw):
    return numpy.full(shape, levels(dtype)[1])


def black_and_white(shape, dtype, draw):
    low, high = levels(dtype)
    return draw.choice([low, low + 1, 0, high - 1, high], shape)


def huge(shape, dtype, draw):
    """Its squares overflow a float."""
    return draw.uniform(-1e20, 3e20, shape)


def two_largest(shape, dtype, draw):
    picture = noise(shape, dtype, draw)
    picture[shape[0] // 2, 9:11] = LARGEST_FLOAT
    return picture


def tiny(shape, dtype, draw):
    return draw.choice([0.0, -0.0, 1e-42, -1e-38, 1e-20], shape)


def all_largest(shape, dtype, draw):
    return numpy.full(shape, LARGEST_FLOAT)


def all_least(shape, dtype, draw):
    return numpy.full(shape, -LARGEST_FLOAT)


def largest_and_least(shape, dtype, draw):
    return draw.choice([LARGEST_FLOAT, LARGEST_FLOAT, -LARGEST_FLOAT], shape)


def sprinkled(value, share):
    def picture(shape, dtype, draw):
        return numpy.where(draw.random(shape) < share, value, noise(shape, dtype, draw))
    return picture


ALBUMS = {"usual": (noise, tied, black_and_white), "flat": (flat, zeros, white)}
FLOAT_ALBUMS = {
    "large": (huge, two_largest, tiny),
    "largest": (all_largest, all_least, largest_and_least),
    "infinite": (sprinkled(numpy.inf, 0.01), sprinkled(-numpy.inf, 0.3), sprinkled(numpy.inf, 1)),
    "nan": (sprinkled(numpy.nan, 0.01), sprinkled(numpy.nan, 0.5), sprinkled(numpy.nan, 1))}


def write_album(path, album, width, height, kind, seed):
    """`kind` is a type, such as 8UC3."""
    depth, channels = kind.split("C")
    pictures = {**ALBUMS, **FLOAT_ALBUMS}[album]
    draw = numpy.random.default_rng(seed)
    frames = [picture((height, width, int(channels)), DTYPES[depth], draw) for picture in pictures]
    numpy.stack(frames).astype(DTYPES[depth]).tofile(path)
