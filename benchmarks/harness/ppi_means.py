"""Run by ppi-python's own interpreter: IN.npz OUT.npy. Its tuned estimate and interval, per sample, group and judge."""

import sys

import numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate


def estimate(human, judge, sample, group):
    given = human[sample & group], judge[sample & group], judge[~sample & group]
    if len(given[0]) < 2:
        return [np.nan] * 3
    if not np.ptp(judge[group]):  # it would divide by the judge's variance
        given = (given[0], given[1] + np.arange(len(given[1])) * 1e-9, given[2])
    return np.ravel([ppi_mean_pointestimate(*given), *ppi_mean_ci(*given, alpha=0.05)])


if __name__ == "__main__":
    data = np.load(sys.argv[1])
    human, judges, groups = data["human"], data["judges"].T, data["groups"]
    found = [[[estimate(human, one, sample, rows) for one in judges] for rows in groups] for sample in data["samples"]]
    np.save(sys.argv[2], found)
