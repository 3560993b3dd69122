"""Parameters, arithmetic and memory of a Transformer, counted without loading it."""

from course_lib.counting.cost import Costs, costs
from course_lib.counting.counted import Count
from course_lib.counting.models import architectures, count, preset_names
from course_lib.counting.modern import (
    gated_feed_forward,
    grouped_attention,
    mixture_of_experts,
    rms_norm,
)
from course_lib.counting.parts import attention, embedding, feed_forward, linear, norm, tied
from course_lib.counting.reports import report
from course_lib.counting.sizes import Size
from course_lib.counting.transformer import count_parameters
from course_lib.counting.tree import Part, group

__all__ = [
    "Costs",
    "Count",
    "Part",
    "Size",
    "architectures",
    "attention",
    "costs",
    "count",
    "count_parameters",
    "embedding",
    "feed_forward",
    "gated_feed_forward",
    "group",
    "grouped_attention",
    "linear",
    "mixture_of_experts",
    "norm",
    "preset_names",
    "report",
    "rms_norm",
    "tied",
]
