"""The binning and boosted trees that risk and utility measures share."""
