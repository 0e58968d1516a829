"""What is asked: a subject, a statistic of it, and the form of the answer.

Each of the three axes is written once, in `subjects`, `statistics` and `forms`.
"""
