"""Users' words, where people read them."""


def printable(value: object) -> str:
    """Control characters are spelled out, so that they cannot add rows or steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
