"""The colours that the page and the plots share."""

POSITIVE, NEGATIVE, OTHER = "#2b6cb0", "#d9480f", "#adb5bd"
CATEGORIES = (
    *("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#76b7b2"),
    *("#edc948", "#9c755f", "#ff9da7", "#1b5e20", "#5c2d91", "#17becf"),
)
