"""What the clients generate. A stream is the IDs of one node in one layout."""

from dataclasses import dataclass, field

#: How many sites can have nodes of their own.
SITE_NUMBERS = 512
#: The bits that hold the node. They are spelled out so as not to ask the code under test.
NODE_MASKS = {"twitter": 0x3FF000, "sonyflake": 0xFFFF, "js53": 0xF00, "mastodon": 0}
TWITTER_EPOCH_MS = 1288834974657


@dataclass(frozen=True)
class Stream:
    layout: str
    dc: int
    worker: int
    #: The size of the largest batch, which takes the stream past several ticks.
    most: int = field(compare=False)
    from_settings: bool = field(default=False, compare=False)

    def __str__(self):
        return f"{self.layout} ({self.dc}, {self.worker})"

    @property
    def call(self):
        node = "" if self.from_settings else f"{self.dc}, {self.worker}, "
        return f"snowflake_next({node}'{self.layout}')"

    def holds(self, ids):
        """Whether each ID bears this node, and so differs from those of the layout's others."""
        mask = NODE_MASKS[self.layout]
        lowest_bit = mask & -mask
        return ((ids & mask) == (self.dc << 5 | self.worker) * lowest_bit).all()


def streams_of(number):
    """The streams of the site with this number. The first has the node of its settings."""
    dc, worker = divmod(number, 32)
    streams = [
        Stream("twitter", dc, worker, 400_000, from_settings=True),
        Stream("twitter", dc + 16, worker, 400_000),
        Stream("sonyflake", 0, number, 600),
    ]
    # These layouts have room for few nodes.
    if number < 16:
        streams.append(Stream("js53", 0, number, 2000, from_settings=True))
    if number == 0:
        streams.append(Stream("mastodon", 0, 0, 400_000, from_settings=True))
    return streams


def twitter_time(id):
    """The time of an ID, in Unix seconds."""
    return ((id >> 22) + TWITTER_EPOCH_MS) / 1000
