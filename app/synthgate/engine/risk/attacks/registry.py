"""The attacks that every table is put to."""

from synthgate.engine.risk.attacks import (
    classifier,
    closest_record,
    density_ratio,
    dwork,
    frequencies,
    hamming,
    homer,
    kept_columns,
    likelihood,
    likely_source,
    rare_values,
    shared_values,
)
from synthgate.engine.risk.attacks.protocol import Attack

PUBLISHED = Attack("hamming_quasi_identifiers", hamming.on_quasi_identifiers, quick=True)

ATTACKS = (
    # These two go first, so that their memory is free before the searches take theirs.
    Attack("likelihood", likelihood.score, quick=True),
    Attack("regression", likelihood.regression_score, quick=True),
    Attack("closest_record", closest_record.by_size, quick=True),
    Attack("closest_record_by_rank", closest_record.by_rank, quick=True),
    Attack("shared_values", shared_values.view, quick=True),
    Attack("rare_values", rare_values.score, quick=True),
    Attack("density_ratio", density_ratio.score, quick=True),
    Attack("likely_source", likely_source.score, quick=True),
    Attack("frequencies", frequencies.score, quick=True),
    Attack("kept_columns", kept_columns.score),
    Attack("hamming", hamming.on_all_columns),
    PUBLISHED,
    Attack("classifier", classifier.score),
    Attack("homer", homer.score),
    Attack("dwork", dwork.score, proven_cutoff=dwork.proven_cutoff),
)
