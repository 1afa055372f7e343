import gzip
import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synthgate.engine import datasets
from synthgate.engine.genomics import bits
from synthgate.engine.genomics.formats.vcf import BGZF_END
from synthgate.engine.genomics.formats.writing import dosage_frame, write_vcf
from synthgate.engine.genomics.matching import match
from synthgate.engine.tables.source import Limits, ReadOptions, Source
from synthgate.errors import InputError, LimitError
from tests.genomics.cohorts import flags_of, read, simulate, vcf, zipped

RECORDS = (
    "1 100 A G 0|1 1|1 0|0",
    "1 200 AT A,ATT 1|2 .|. 2|0",
    "X 50 C <DEL> 1 0|1 .",
)
DOSAGES = [[1, 1, 1, 2], [2, -1, -1, 1], [0, 0, 1, -1]]


def dosages(cohort):
    return dosage_frame(cohort).to_numpy().tolist()


def refusal(data, filename="", **options):
    with pytest.raises(InputError) as caught:
        read(data, filename, **options)
    assert "ann" not in caught.value.message.split()
    return caught.value


def test_a_vcf_with_gaps_indels_several_alleles_and_chromosomes():
    cohort = read(vcf(*RECORDS))
    assert dosages(cohort) == DOSAGES
    assert flags_of(cohort)[0].tolist() == [[0, 1, 0, 1], [1, 0, 1, 1]]
    assert cohort.variants["alt"].tolist() == ["G", "A", "ATT", "<DEL>"]
    assert cohort.phased
    assert cohort.frequencies.tolist() == [0.5, 0.25, 0.5, 0.75]
    assert cohort.notices == ("Read 1 haploid calls as homozygous.",)


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data + b"\n\n",
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.rstrip(),
        lambda data: data.replace(b"GT\t0|1\t1|1\t0|0", b"GT:DP\t0|1:7\t1|1\t0|0:."),
        lambda data: zipped(cohort_vcf=gzip.compress(data)),
    ],
)
def test_a_vcf_however_it_was_saved(saved):
    data = saved(vcf(*RECORDS))
    assert datasets.describe(Source(data)).cohort.variants == 4
    assert dosages(read(data)) == DOSAGES


def test_skipped_sites_are_counted_and_the_rest_sorted():
    records = ["1 300 A C 0/1 0/0 0/0", "1 100 A G 0|1 1|1 0|0", "1 100 A G 0|0 0|0 0|0"]
    records += ["1 5 A . 0/0 0/0 0/0", "1 7 A T 0/1/1 0/0/0 0/0/1", "=cmd 9 A T 0/1 0/0 0/0"]
    cohort = read(vcf(*records))
    assert cohort.variants["position"].tolist() == [100, 300]
    assert cohort.notices[0].startswith("Skipped 4 variants")
    assert not cohort.phased


@pytest.mark.parametrize("cut", [1, 2, 5, 9, 30])
def test_a_truncated_vcf_names_its_cause(cut):
    whole = vcf("1 100 A G 0|1 1|1 0|0", "1 200 A G 0|1 1|1 0|1")
    error = refusal(whole.rstrip()[:-cut])
    assert "truncated" in error.message
    assert error.line == 4


def test_truncated_compression_is_refused_even_between_blocks():
    whole = write_vcf(simulate(100), compressed=True)
    for data in (
        whole[: -len(BGZF_END)],
        whole[:-500],
        gzip.compress(gzip.decompress(whole))[:-900],
    ):
        with pytest.raises(InputError, match="truncated"):
            datasets.describe(Source(data))


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (vcf("1 100 A G 0|1 2|1 0|0"), "bad_vcf"),
        (vcf("1 x A G 0|1 1|1 0|0"), "bad_vcf"),
        (vcf("1 100 A G 0|1 1|1 0|0 0|0"), "bad_vcf"),
        (vcf(), "no_variants"),
        (vcf("1 100 A G", samples=""), "no_samples"),
        (vcf("1 100 A G 0|1 1|1", samples="ann ann"), "repeated_sample"),
        (zipped(a_vcf=vcf(*RECORDS), b_vcf=vcf(*RECORDS)), "not_one_cohort"),
        (b"\x6c\x1b\x01\xff", "incomplete_plink"),
        (b"BCF\x02\x02 and then nothing", "unreadable_file"),
    ],
)
def test_bad_files(data, code, capfd):
    assert refusal(data).code == code
    assert capfd.readouterr().err == ""


def test_limits_and_the_extra(monkeypatch):
    data = write_vcf(simulate(20, 2000), compressed=True)
    for limit in ({"bytes": 50_000}, {"rows": 10}, {"cells": 10_000}):
        with pytest.raises(LimitError):
            datasets.describe(Source(data), Limits(**limit))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert "synthgate[genomic]" in refusal(data).message


@pytest.mark.parametrize("phased", [True, False])
def test_htslib_reads_what_is_written_and_its_bcf_is_read(tmp_path, phased):
    import cyvcf2

    many = "1 900 A " + ",".join("A" + "C" * n for n in range(1, 12)) + " 11|3 .|. 0|10"
    data = vcf(*RECORDS[:2], many, RECORDS[2])
    cohort = read(data if phased else data.replace(b"|", b"/"))
    (tmp_path / "ours.vcf.gz").write_bytes(write_vcf(cohort, compressed=True))
    reader = cyvcf2.VCF(tmp_path / "ours.vcf.gz")
    writer = cyvcf2.Writer(str(tmp_path / "theirs.bcf"), reader, "wb")
    for record in reader:
        assert not dict(record.INFO)
        writer.write_record(record)
    writer.close()
    assert not {"ann", "bob"} & set(reader.samples)
    again = read(tmp_path / "theirs.bcf")
    assert (again.format, again.phased, dosages(again)) == ("bcf", phased, dosages(cohort))
    assert "truncated" in refusal((tmp_path / "theirs.bcf").read_bytes()[:-40]).message
    assert (
        "cut short" in refusal(gzip.decompress((tmp_path / "theirs.bcf").read_bytes())[:-5]).message
    )


def test_stored_cohorts_load():
    for cohort in (read(vcf(*RECORDS)), replace(simulate(70, 1100), phased=False)):
        assert write_vcf(datasets.load(datasets.archive(cohort))) == write_vcf(cohort)
    stored = Path(__file__).with_name("stored_v1.cohort").read_bytes()
    assert dosages(datasets.load(stored)) == DOSAGES


def test_plink_with_a_map_and_labels():
    # Three people: two copies of the first allele, no call, one copy; then none, none, two.
    files = {
        "a_bed": bytes([0x6C, 0x1B, 0x01, 0b10_01_00, 0b00_11_11]),
        "a_bim": "1\trs1\t0\t1000\tA\tC\n1\trs2\t0\t3000\tT\tG\n",
        "a_fam": "f ann 0 0 1 -9\nf bob 0 0 1 -9\nf cy 0 0 2 -9\n",
        "chr1_gmap": "pos chr cM\n0 chr1 0\n2000 chr1 4\n",
        "populations_csv": "sample,sex,pop\ncy,F,YRI\nann,M,CEU\n",
    }
    cohort = read(zipped(**files))
    assert dosages(cohort) == [[2, 0], [-1, 0], [1, 2]]
    assert cohort.variants["alt"].tolist() == ["A", "T"]
    assert cohort.variants["cm"].tolist() == pytest.approx([2, 4.001])
    assert cohort.populations.tolist() == ["CEU", "", "YRI"]
    assert "truncated" in refusal(zipped(**files | {"a_bed": files["a_bed"][:-1]})).message
    assert refusal(zipped(**files | {"chr1_gmap": "pos chr cM\n0 2 0\n"})).code == "bad_map"


def test_a_matrix_is_a_table_unless_its_names_or_the_caller_say_otherwise():
    values = np.random.default_rng(0).integers(3, size=(12, 150))
    for prefix, kind, genomic in (
        ("item", None, False),
        ("item", "dosages", True),
        ("rs", None, True),
        ("rs", "table", False),
    ):
        frame = pd.DataFrame(values).add_prefix(prefix)
        for data in (frame, frame.to_csv().encode(), frame.to_csv(sep="\t", index=False).encode()):
            found = datasets.describe(Source(data, options=ReadOptions(kind=kind)))
            assert (found.rows, found.cohort and found.cohort.variants) == (
                12,
                150 if genomic else None,
            )
    titled = "Exported, with care\n\n" + frame.to_csv(sep=";").upper().replace("\n", ";\n")
    assert dosages(read(titled.encode())) == values.tolist()
    assert refusal(b"id,a,b\nann,0,0.4\n", kind="dosages").line == 2


@pytest.mark.parametrize(
    ("people", "variants", "by_variant", "genomic"),
    [(20, 100, False, True), (20, 99, False, False), (11, 30, True, True), (10, 30, True, False)],
)
def test_the_smallest_matrix_that_is_a_cohort(people, variants, by_variant, genomic):
    frame = dosage_frame(simulate(people, variants))
    data = (frame.T if by_variant else frame).to_csv().encode()
    assert (datasets.describe(Source(data)).cohort is not None) == genomic


@pytest.mark.parametrize(
    "saved",
    [
        lambda frame: frame.T.to_csv(sep="\t"),
        lambda frame: frame.astype(float).to_csv(float_format="%.18e"),
        lambda frame: frame.replace(-1, np.nan).to_csv(na_rep="#N/A"),
        lambda frame: frame.rename(index="Doe, Jo\n{}".format).to_csv(),
        lambda frame: frame.set_axis([""] * len(frame)).to_csv(),
    ],
    ids=["by variant", "exponents", "spreadsheet gaps", "quoted names", "no names"],
)
def test_dosages_however_they_were_saved(saved):
    frame = dosage_frame(simulate(20, 120))
    frame.iloc[3, 4] = -1
    data = saved(frame).encode()
    assert datasets.describe(Source(data)).cohort.variants == 120
    assert dosages(read(data)) == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    "labels",
    [
        "sample\tpopulation\nann\tHan, Beijing\nbob\tYRI\n",
        'population,sample\n"Han, Beijing",ann\nYRI,bob\n',
        'ann,ann,"Han, Beijing"\nbob,bob,YRI\n',
    ],
)
def test_labels_however_they_were_saved(labels):
    cohort = read(zipped(cohort_vcf=vcf(*RECORDS), populations_txt=labels))
    assert cohort.populations.tolist() == ["Han, Beijing", "YRI", ""]


def test_haplotypes_with_a_legend():
    matrix = "Real ann_A 0 1\nReal ann_B 1 1\nReal bob_A 0 0\nReal bob_B 0 1\n"
    legend = "id position a0 a1\n2:10_C_T 10 C T\n2:99_A_G 99 A G\n"
    cohort = read(zipped(x_hapt=matrix, x_legend=legend, pops_txt="ann CEU\nbob YRI\n"))
    assert flags_of(cohort).tolist() == [[[0, 1], [1, 1]], [[0, 0], [0, 1]]]
    assert cohort.variants[["chromosome", "position"]].to_numpy().tolist() == [["2", 10], ["2", 99]]
    assert cohort.populations.tolist() == ["CEU", "YRI"]
    assert "odd" in refusal(matrix[:-15].encode(), "x.hapt").message


def test_a_release_is_matched_by_position_and_alleles():
    real = read(
        vcf(
            "1 1 A G 0|1 1|1 0|0",
            "1 2 C T 0|0 0|1 .|.",
            "1 3 A C 1|0 0|0 0|0",
            "2 1 A T 1|1 0|0 0|1",
        )
    )
    other = vcf(
        "chr2 1 A T 1|1 0|0 0|1",
        "chr1 2 T C 1|1 1|0 .|.",
        "chr1 1 T C 0|1 1|1 0|0",
        "chr1 9 A G 0|0 0|0 0|1",
    )
    found = match(real, read(other), "release")
    assert (found.sites.tolist(), found.unmatched) == ([0, 1, 3], 1)
    assert np.array_equal(found.cohort.alleles, real.at(found.sites).alleles)
    assert found.at(real, np.arange(4)).called.tolist() == [6, 4, 0, 6]
    with pytest.raises(InputError, match="other variants"):
        match(real, read(vcf("1 50 A G 0|1 1|1 0|0")), "release")


def test_unnamed_alleles_are_turned_the_real_way():
    real = simulate(200)
    frame = (2 - dosage_frame(real)).set_axis(real.variants["name"], axis=1).iloc[:, ::-1]
    found = match(real, read(frame.to_csv().encode()), "release")
    clear = abs(real.frequencies - 0.5) > 0.15
    assert np.array_equal(found.cohort.counts[clear], real.counts[clear])


def test_bits_against_plain_arrays():
    rng = np.random.default_rng(0)
    flags = (rng.random((1100, 2100)) < 0.3).astype(np.uint8)
    words = bits.pack(flags)
    assert np.array_equal(bits.unpack(bits.transposed(words, 2100), 1100), flags.T)
    assert np.array_equal(bits.column_sums(words, 2100), flags.sum(axis=0))
    for places in (rng.permutation(2100)[:1500], np.arange(1024, 2090)):
        assert np.array_equal(
            bits.unpack(bits.picked(words, places), len(places)), flags[:, places]
        )


PEDIGREE = "".join(f"family{n} secret{n} 0 0 1 2\n" for n in range(10))


@pytest.mark.parametrize(
    ("beside", "place"),
    [
        ({"real_ped": PEDIGREE}, "the zip's other files (real.ped)"),
        ({"real_fam": PEDIGREE}, "the zip's other files (real.fam)"),
        ({".real_vcf": vcf(*RECORDS) * 3}, "the zip's other files (.real.vcf)"),
        ({"pops_txt": "ann CEU\n" + PEDIGREE}, "labels of people who are not in it"),
        ({"pops_txt": "sample pop\nann CEU\nbob YRI\n", "README_txt": "Made by a model."}, None),
        ({"cohort.vcf_tbi": gzip.compress(b"TBI\1"), "__MACOSX/._cohort_vcf": b"\0\5"}, None),
    ],
)
def test_what_else_in_a_zip_could_hold_people_is_reported(beside, place):
    unread = read(zipped(cohort_vcf=vcf(*RECORDS), **beside)).unread
    assert place in unread[0] if place else not unread


def test_lines_of_calls_above_a_matrix_are_reported():
    matrix = dosage_frame(simulate(5, 120)).to_csv()
    assert read(f"Made by a model\n{matrix}".encode()).unread == ()
    assert read(f"{matrix.splitlines()[1]}\n{matrix}".encode(), kind="dosages").unread


def test_calls_that_are_commented_out_or_lack_an_alternate_count_as_skipped():
    cohort = read(vcf("1 5 A G 0|1 0|0 1|1", "#1 6 A G 0|1 0|0 1|1", "1 7 A . 0|1 0|0 1|1"))
    assert (cohort.sites, cohort.skipped) == (1, 2)
