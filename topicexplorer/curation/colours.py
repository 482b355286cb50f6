"""A topic's colour, which follows its id everywhere."""

PALETTE = (
    "#3987E5", "#E69F00", "#009E73", "#CC6677", "#8B6FD8", "#56B4E9", "#D55E00", "#999933", "#CC79A7", "#44AA99",
    "#A0622D", "#5F6FB5", "#D4B93C", "#AA4499", "#6FA85A", "#EE8866", "#2F7F9E", "#B8405E", "#9FA8DA", "#7D8A4E",
)  # fmt: skip
"""Led by Okabe and Ito's and Paul Tol's colours, which colour-blind readers can tell apart. All suit both themes."""
NO_TOPIC_COLOUR = "#9AA0A6"


def colour(topic_id: int) -> str:
    return PALETTE[(topic_id - 1) % len(PALETTE)] if topic_id else NO_TOPIC_COLOUR
