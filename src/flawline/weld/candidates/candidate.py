"""The columns of a weld candidate. Kernels pass candidates as rows of floats, which costs them nothing."""

A, B = 0, 1  # the toes, along
A_ACROSS, B_ACROSS = 2, 3
A_SLOPE, B_SLOPE = 4, 5  # of the plates
A_VARIANCE, B_VARIANCE = 6, 7  # px²
BULGE = 8  # the greatest distance across from the line through the toes, signed
AREA = 9  # px², unsigned
EVIDENCE = 10  # log odds that it is a weld
WIDTH_MM, HEIGHT_MM, DEPTH_MM = 11, 12, 13
COLUMNS = 14

MAX_CANDIDATES = 3
