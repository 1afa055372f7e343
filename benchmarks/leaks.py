"""Does the verdict catch planted leaks, and pass honest data?

python -m benchmarks.leaks [planted] [small] [honest] [nist] [peers]    (all parts by default)
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks import peers
from benchmarks.planting import (
    DISGUISES,
    honest_study,
    nist_study,
    planted,
    public_table,
    with_outliers,
    with_rare_numbers,
)
from synthgate.engine.plan import plan_job
from synthgate.engine.policy import Policy
from synthgate.engine.risk.measures import assess_risk
from synthgate.engine.spec import JobSpec
from synthgate.engine.tables.profile import profile
from synthgate.engine.tables.writing import write_table
from synthgate.engine.verdict import judge

RICH = ("adult", "bank_marketing", "diabetes130", "nhanes", "national2019", "covid_testing")
COARSE = ("fulton_pums", "ebola_sierraleone_2014")
SHARES = (0.02, 0.05, 0.25, 1.0)
PEOPLE, SPLITS = 3_000, 100
NIST = (
    "subsample_40pcnt_all smote_target_marital pram_default k_anonymity_k_6 cart_cf21 anonos_sdk "
    "aindo_synth mostlyai_sd_platform sdv_ctgan_epochs1000 aim_e_10_all"
)
SCRIPTS = Path(__file__).parent / "peer_scripts"


def assessed(study):
    risk = assess_risk(study, Policy())
    return judge(risk, None, Policy()), risk


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title, *cells):
    print(f"\n{title}\n")
    row(*cells)
    row(*["---"] * len(cells))


def checks(judgement):
    return ", ".join(dict.fromkeys(reason.check for reason in judgement.reasons))


def planted_leaks():
    tables = (*RICH, *COARSE)
    studies = [honest_study(*public_table(name), PEOPLE, seed=0) for name in tables]
    title = "Verdicts at 2%, 5%, 25% and 100%: F is fail, ? inconclusive and P pass"
    heading(title, "Disguise", *tables)
    letters, exact = {"fail": "F", "inconclusive": "?", "pass": "P"}, []
    for disguise in DISGUISES:
        results = [[assessed(planted(s, share, disguise)) for share in SHARES] for s in studies]
        row(disguise, *("".join(letters[j.verdict] for j, _ in table) for table in results))
        exact = exact or [[risk.copied.value for _, risk in table] for table in results]
    heading("`copied` for exact leaks", "Planted", *tables)
    for share, found in zip(SHARES, zip(*exact, strict=True), strict=True):
        row(share, *(f"{value:.3f}" for value in found))


def small_leaks():
    heading("Small leaks", "Table", "People a side", "Release", "Verdict", "Reasons")
    for name in ("diabetes130", "adult", "bank_marketing", "fulton_pums"):
        study = honest_study(*public_table(name), 20_000, seed=0)
        few = study.training.select(study.compared).take(slice(100))
        for title, leaky in {
            "20 outliers added": with_outliers(study, 20),
            "training numbers reused": with_rare_numbers(study),
            "100 real rows alone": replace(study, release=few),
        }.items():
            judgement, risk = assessed(leaky)
            row(name, f"{risk.evidence.members:,}", title, judgement.verdict, checks(judgement))


def without_settings(study):
    plan = plan_job(JobSpec(), profile(study.training))
    return replace(study, roles=plan.roles, possible=plan.possible, population_size=None)


def honest_samples():
    title = f"Independent samples over {SPLITS} splits: pass / inconclusive / fail"
    heading(title, "Table", "With roles and population", "No settings", "Reasons for failing")
    for name in (*COARSE, "adult", "covid_testing"):
        counts, failures = (Counter(), Counter()), Counter()
        for seed in range(SPLITS):
            study = honest_study(*public_table(name), PEOPLE, seed)
            for count, variant in zip(counts, (study, without_settings(study)), strict=True):
                judgement = assessed(variant)[0]
                count[judgement.verdict] += 1
                failures.update(r.check for r in judgement.reasons[: judgement.verdict == "fail"])
        cells = (f"{n['pass']} / {n['inconclusive']} / {n['fail']}" for n in counts)
        row(name, *cells, ", ".join(failures))


def nist_releases():
    heading("NIST's releases", "Release", "Verdict", "Advantage", "`copied`", "Reasons")
    for name in NIST.split():
        judgement, risk = assessed(nist_study(name))
        figures = (f"{risk.membership.advantage:.3f}", f"{risk.copied.value:.3f}")
        row(name, judgement.verdict, *figures, checks(judgement))


def peer_scores(study, releases):
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, table in enumerate((study.training, study.holdout, *releases)):
            paths.append(Path(folder) / f"{number}.csv")
            paths[-1].write_bytes(write_table(table, "csv"))
        risks = peers.run("anonymeter", SCRIPTS / "anonymeter_leaks.py", "occupation", *paths)
        protections = peers.run("sdmetrics", SCRIPTS / "sdmetrics_leaks.py", *paths)
    for three, protection in zip(risks, protections, strict=True):
        # A star marks a risk whose 95% interval leaves out 0.
        yield *(f"{value:.2f}{'*' * (low > 0)}" for value, low, _ in three), f"{protection:.2f}"


def beside_peers():
    if not (peers.installed("anonymeter") and peers.installed("sdmetrics")):
        sys.exit("First run: python -m benchmarks.peers anonymeter sdmetrics")
    ours, theirs = ("Verdict", "`copied`"), ("Singling out", "Linkability", "Inference", "DCR")
    heading("Adult, beside Anonymeter and SDMetrics", "Release", *ours, *theirs)
    study = honest_study(*public_table("adult"), PEOPLE, seed=0)
    leaks = ((0.02, "exact"), (0.05, "jittered"), (0.25, "shifted"), (1.0, "exact"))
    releases = {
        "independent sample": study.release,
        **{f"{share:.0%} {name}": planted(study, share, name).release for share, name in leaks},
        "20 outliers added": with_outliers(study, 20).release,
        "training and holdout": study.training.stacked(study.holdout),
    }
    scores = peer_scores(study, releases.values())
    for (title, release), cells in zip(releases.items(), scores, strict=True):
        judgement, risk = assessed(replace(study, release=release))
        row(title, judgement.verdict, f"{risk.copied.value:.3f}", *cells)


PARTS = {
    "planted": planted_leaks,
    "small": small_leaks,
    "honest": honest_samples,
    "nist": nist_releases,
    "peers": beside_peers,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
