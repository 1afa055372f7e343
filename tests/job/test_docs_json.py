"""The JSON in the docs is what the service takes and gives."""

import json
import re

import pytest

from synthgate import Policy, ReadOptions
from synthgate.engine.spec import JobSpec
from synthgate.engine.synthesis.settings import SynthesisSettings
from synthgate.engine.tables.transforms import Transform
from synthgate.service.problems import Problem
from tests.manual import PAGES, blocks
from tests.needs import ROOT

# What each page's blocks are, in order. The webhook's is checked in the webhooks' tests.
SCHEMAS = {
    "docs/api.md": [ReadOptions, Problem],
    "docs/files.md": [ReadOptions],
    "docs/methods.md": [SynthesisSettings],
    "docs/pipelines.md": [None],
    "docs/policies.md": [Policy],
    "docs/synthesis.md": [JobSpec],
}


@pytest.mark.parametrize("page", PAGES)
def test_every_block_fits_its_schema(page):
    for block, schema in zip(blocks(page, "json"), SCHEMAS.get(page, []), strict=True):
        whole = block if block.startswith("{") else f"{{{block}}}"
        if schema:
            schema.model_validate_json(whole, extra="forbid")


def test_the_policy_has_the_chance_of_attack_that_its_page_says():
    (block,) = blocks("docs/policies.md", "json")
    assert Policy.model_validate_json(block).context.probability == pytest.approx(0.27)


@pytest.mark.parametrize(
    ("page", "key", "check"),
    [
        ("docs/synthesis.md", "rule", lambda rule: SynthesisSettings(rules=[rule])),
        ("docs/api.md", "column", Transform.model_validate),
        ("docs/pipelines.md", "date_format", ReadOptions.model_validate),
    ],
)
def test_the_json_within_a_line_fits_too(page, key, check):
    found = re.findall(rf'`(\{{"{key}".*?)`', (ROOT / page).read_text())
    assert found
    for text in found:
        check(json.loads(text))
