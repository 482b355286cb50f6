"""A topic's colour, which follows its id everywhere."""

PALETTE = (
    "#3987E5", "#E69F00", "#C4466B", "#3FC9B0", "#755109", "#5A48A2", "#FCABFC", "#908700", "#F3756C", "#2D7E90",
    "#C6CF87", "#BD90D8", "#A25ABD", "#00AB5A", "#006348", "#247E00", "#903675", "#6CABFC", "#7EC651", "#AB6C48",
    "#EAABA2", "#90CFEA", "#00A2BD", "#A2362D", "#877EAB", "#0063C6", "#F375BD", "#BD906C", "#75A27E", "#6C63D8",
    "#245A87", "#C67599", "#9087FC", "#6C6390", "#517551", "#ABAB51", "#D86C00", "#EAC600", "#00C6EA", "#FCBD75",
    "#C64800", "#00997E", "#48E190", "#A26387", "#C66CCF", "#876C1B", "#7E4851", "#E190FC", "#B4B4EA", "#F399C6",
    "#C651A2", "#8748A2", "#FC9963", "#ABD851", "#D89099", "#90D8B4", "#7EB4CF", "#7EA224", "#E15A75", "#00C67E",
    "#99BD90", "#CFAB75", "#75875A", "#366300", "#BD9000", "#905A3F", "#4875B4", "#7590D8", "#09A2EA", "#BDBD12",
    "#2D9048", "#00B499", "#E1BDEA", "#AB245A", "#1BE1CF", "#E1873F", "#CF756C", "#8775D8", "#5A517E", "#995163",
    "#6C7E00", "#AB4887", "#AB75B4", "#006C7E", "#00753F", "#63ABAB", "#2D51AB", "#519090", "#A290BD", "#AB7E2D",
    "#BD363F", "#FC9099", "#515ABD", "#639951", "#999951", "#006CA2", "#8763AB", "#3F90C6", "#5A6324", "#87CF87",
)  # fmt: skip
"""From the fifth on, each is the furthest in OKLab from all before it, judged with normal sight and with the three
kinds of dichromacy (Machado et al., 2009), among colours that show on both themes. No palette keeps more than about
twenty apart for everyone, so a colour always has its label beside it."""
NO_TOPIC_COLOUR = "#9AA0A6"


def colour(topic_id: int) -> str:
    return PALETTE[(topic_id - 1) % len(PALETTE)] if topic_id else NO_TOPIC_COLOUR
