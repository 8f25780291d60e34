"""A study's statistics: data frames in, a report out.

`frames` and `options` are the input. `statistics` computes figures from arrays, `report` arranges them as the tables
and charts of `model`, and `render` writes those as text, HTML, JSON, xlsx or LaTeX.
"""
