"""People's and judges' answers to any of a study's questions, coded once for all the sections that report them.

`subjects` says what each row of a table is about, and `coding` reads one question's column. `asked` joins the two, and
`measures` turns its answers into numbers. `estimates` gives their means, and `rated` the ratings that agreement takes.
"""
